preset: quick

models: [be-ogcnn, sitenet]
test_set: cluster_85  # report on it; never choose a setting by it
seeds: 5

data:
  bulk: 2000

presets:
  quick:
    data: {dataset: clusters}
    variants:
      be-ogcnn: {model: {width: 32, depth: 2}}
  paper:  # the authors' 9,390 clusters and slabs, and their widths. It wants a GPU.
    data: {dataset: paper}
    variants:
      be-ogcnn: {model: {preset: paper}}
