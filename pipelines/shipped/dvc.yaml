# Rebuilds the models that come with the package. Only MIT-licensed data may go into them.
stages:
  train:
    foreach: ${models}
    do:
      cmd: >-
        ../../scripts/sabatier train ${item.dataset} --out outputs/${key}
        --set split.test=0 --set split.valid=${item.valid}
        --set model.width=${item.width} --set model.depth=${item.depth}
        --set model.members=${item.members} --set model.gaussian_process=${item.gaussian_process}
        --set train.epochs=${item.epochs}
      deps:
        - ../../src/sabatier/chemistry
        - ../../src/sabatier/data
        - ../../src/sabatier/graphs
        - ../../src/sabatier/models
        - ../../src/sabatier/training
      outs:
        - outputs/${key}

  # The copies are source files, which git tracks, so they are no outputs of DVC's.
  install:
    foreach: ${models}
    do:
      cmd:
        - mkdir -p ../../src/sabatier/shipped/${key}
        - cp outputs/${key}/bundle.json outputs/${key}/weights.safetensors ../../src/sabatier/shipped/${key}
        - cat outputs/${key}/model-card.md ${key}.md > ../../src/sabatier/shipped/${key}/model-card.md
      deps:
        - outputs/${key}
        - ${key}.md
