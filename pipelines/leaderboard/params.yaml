preset: quick

reveal_test: true  # turn it off while you change a model

models:
  - sitenet
  - be-cgcnn
  - be-icgcnn
  - be-ogcnn
  - game-net
  - game-net-ox
  - lern
  - lei-forest
  - lei-boosting
  - lei-knn
  - cgcnn
  - voronoi-cgcnn
  - schnet
  - dimenet++
  - alignn
  - allegro

variants:
  # The loss of their paper and the pooling of their code: each lowers the validation error.
  game-net: {model: {pooling: sum}, train: {loss: mae}}
  game-net-ox: {model: {pooling: sum}, train: {loss: mae}}

zero_shot:
  chgnet: {calculator: "chgnet.model:CHGNetCalculator", options: {use_device: cpu}}

presets:
  quick:  # about an hour on one core
    datasets:
      clusters: {splits: [random]}
      gaspy_h: {splits: [random, group]}
      hea_rpbe: {splits: [group]}
      oxide_n2o2: {splits: [group], share: 0.5}
      ruo2_doped: {splits: [group], share: 0.6}
      cmr_pbe: {splits: [random], share: 0.5}
      cmr_rpbe: {splits: [group], share: 0.5}
      gamenet_initial: {splits: [random, group]}
      gamenet:  # relaxed, to show what the models that read distances gain by it
        splits: [random]
        like: gamenet_initial
        only: [alignn, allegro]
      bang_pt: {splits: [random], share: 0.4}
    variants:
      be-cgcnn: &narrow {model: {width: 32, depth: 2}}
      be-icgcnn: *narrow
      be-ogcnn: *narrow
      lern: &light {model: {preset: light}}
      cgcnn: *light
      voronoi-cgcnn: *light
      schnet: *light
      dimenet++: *light
      alignn: *light
      allegro: *light
    rows_seen:
      be-cgcnn: 30000
      be-icgcnn: 8000
      be-ogcnn: 30000
      game-net: 60000
      game-net-ox: 30000
      lern: 25000
      cgcnn: 20000
      voronoi-cgcnn: 20000
      schnet: 40000
      dimenet++: 9000
      alignn: 6000
      allegro: 11000
    zero_shot: {chgnet: {rows: 10}}
  paper:  # each network at its published size and for all its epochs. It wants a GPU.
    seeds: 3
    datasets:
      clusters: {splits: [random, composition]}
      gaspy_h: &both {splits: [random, group]}
      hea_rpbe: *both
      oxide_n2o2: *both
      ruo2_doped: *both
      cmr_pbe: *both
      cmr_rpbe: *both
      gamenet_initial: *both
      gamenet: {splits: [random, group], like: gamenet_initial}
      bang_pt: {splits: [random, composition]}
