preset: quick

models: [be-ogcnn, sitenet]

data:
  sets: [cluster_44]
rattles: [0.02, 0.05, 0.1, 0.15, 0.2, 0.3]  # Å: the standard deviation of each coordinate

# The clusters come relaxed only. These molecules on metals come with their starting geometries.
unrelaxed: {relaxed: gamenet, initial: gamenet_initial}

train:
  weights: {d_band: 0, total_energy: 0}

presets:
  quick:
    data: {dataset: clusters}
    seeds: 3
    unrelaxed: {rows: 400, train: {epochs: 40}}
    variants:
      be-ogcnn: {model: {width: 32, depth: 2}}
  paper:  # the authors' 4,254 clusters and their widths, and all molecules. It wants a GPU.
    data: {dataset: paper}
    seeds: 5
    variants:
      be-ogcnn: {model: {preset: paper}}
