preset: quick

metals: gamenet
large: gamenet_bm
oxides: oxide_n2o2  # stands in for the authors' oxides, with other adsorbates and another functional

models: [game-net, first-order, game-net-ox]
variants:
  first-order: {model: {name: game-net-ox}, graph: {order: 1}}

families:
  group2: CxHy and CxHyO
  group2b: CxHy and CxHyO
  group3N: CxHyN
  group3S: CxHyS
  group4: CxHyO2 and CxHyO3
  aromatics2: aromatics
  carbamate_esters: carbamate esters

presets:
  quick:  # about 6 minutes on one core
    train: {loss: mae}  # as the paper states; in so few epochs the likelihood learns less
    runs:
      metals: {game-net: 20, game-net-ox: 1}
      oxides: {first-order: 20, game-net-ox: 20}
      both: {game-net-ox: 2}
    epochs: {metals: 12, oxides: 25, both: 12}
    left_out: 5
  paper:  # the paper's schedule, and all 20 runs of everything
    model: {preset: paper}
    runs:
      metals: {game-net: 20, first-order: 20, game-net-ox: 20}
      oxides: {game-net: 20, first-order: 20, game-net-ox: 20}
      both: {game-net-ox: 20}
    left_out: 43
