preset: quick

datasets:
  gaspy_h: {splits: [random]}
  hea_rpbe: {splits: [group]}  # by slab

models:
  - lern
  - lei-forest
  - lei-boosting
  - lei-knn
  - plain-forest
  - plain-boosting
  - plain-knn
  - voronoi-cgcnn
  - cgcnn
  - schnet
  - dimenet++

variants:  # the same learners on the conventional Voronoi cell
  plain-forest: {model: {name: lei-forest, preset: conventional}}
  plain-boosting: {model: {name: lei-boosting, preset: conventional}}
  plain-knn: {model: {name: lei-knn, preset: conventional}}

presets:
  quick:  # about 4 minutes on one core
    variants:
      lern: &light {model: {preset: light}}
      cgcnn: *light
      voronoi-cgcnn: *light
      schnet: *light
      dimenet++: *light
    rows_seen: {lern: 25000, cgcnn: 20000, voronoi-cgcnn: 20000, schnet: 40000, dimenet++: 9000}
  paper:  # each network at its published size and for all its epochs
    seeds: 5
