preset: quick

data:
  sets: [cluster_44]
splits: [random, composition]

variants:
  whole-graph-readout:  # the original OGCNN's mean over all atoms
    model: {name: be-ogcnn, readout: graph}

train:
  weights: {d_band: 0, total_energy: 0}  # every model gets the same labels

# The first of `models` is the one that the others are tested against.
presets:
  quick:
    data: {dataset: clusters}
    models: [be-ogcnn, be-cgcnn, be-icgcnn, whole-graph-readout, sitenet]
    seeds: 5
    test: 0.2
    variants:
      be-ogcnn: {model: {width: 32, depth: 2}}
      be-cgcnn: {model: {width: 32, depth: 2}}
      be-icgcnn: {model: {width: 32, depth: 2}}
      whole-graph-readout: {model: {width: 32, depth: 2}}
  paper:  # the authors' 4,254 clusters with their split, and their widths. It wants a GPU.
    data: {dataset: paper}
    models: [be-ogcnn, be-cgcnn, be-icgcnn, whole-graph-readout, sitenet, allegro, alignn]
    seeds: 5
    test: 0.1
    variants:
      be-ogcnn: {model: {preset: paper}}
      be-cgcnn: {model: {preset: paper}}
      be-icgcnn: {model: {preset: paper}}
      whole-graph-readout: {model: {preset: paper}}
