preset: quick

models: [be-ogcnn, sitenet]
tasks: [total energy, d-band, both, atomic number]  # each is set against single-task
seeds: 20

data:
  bulk: 1000
split: {method: group, valid: 0.06, test: 0.2}  # by slab

presets:
  quick:
    data: {dataset: hea_rpbe+clusters, sets: [H]}
    sizes: [25, 50, 100]
    variants:
      be-ogcnn: {model: {width: 16, depth: 2}}
      # Without the Gaussian process, which is slow here and which no auxiliary task reaches.
      sitenet: {model: {width: 32, depth: 1, members: 1, gaussian_process: false}}
    train: {epochs: 30, batch_size: 16, learning_rate: 0.01}
  paper:  # H on slabs under RPBE, as in the paper's slice of OC20. It wants a GPU.
    data: {dataset: hea_rpbe+gaspy_h+clusters, sets: [H, gaspy_h]}
    sizes: [100, 200, 400, 600, 800, 1000]
    split: {valid: 0.1, test: 0.1}
    variants:
      be-ogcnn: {model: {preset: paper}}
