models:
  # On 200 labels the Gaussian process carries the model, and small networks screen faster.
  h-clusters:
    dataset: clusters
    valid: 0.15
    width: 32
    depth: 1
    members: 2
    gaussian_process: true
    epochs: 100
  # With a process over 3,000 labels the package would pass 5 MB.
  molecules-metals:
    dataset: gamenet
    valid: 0.1
    width: 48
    depth: 3
    members: 6
    gaussian_process: false
    epochs: 100
