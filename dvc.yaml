# From DFT archives to a registered model. docs/pipeline.md describes each stage.
stages:
  plan:
    desc: Check params.yaml, and resolve each run's settings and network code.
    cmd: scripts/sabatier stage plan
    deps:
      - src/sabatier/cli/stages/plan.py
      - src/sabatier/chemistry/bonds.py
      - src/sabatier/chemistry/elements.csv
      - src/sabatier/chemistry/elements.py
      - src/sabatier/chemistry/neighbours.py
      - src/sabatier/chemistry/structures.py
      - src/sabatier/graphs
      - src/sabatier/models
      - src/sabatier/hashing.py
      - src/sabatier/ragged.py
      - src/sabatier/training/settings.py
    params: [runs, model, graph, train]
    outs:
      - outputs/plan

  fetch:
    desc: Gather the first dataset that can be had.
    cmd: scripts/sabatier stage fetch
    always_changed: true  # DVC cannot see that a mirror or the network has become available
    deps:
      - data
    params: [dataset]
    outs:
      - outputs/raw:
          persist: true  # so that intact files are not downloaded again

  ingest:
    desc: Read the raw files into records.
    cmd: scripts/sabatier stage ingest
    deps:
      - outputs/raw
      - src/sabatier/cli/stages/ingest.py
      - src/sabatier/chemistry/adsorbates.py
      - src/sabatier/chemistry/bonds.py
      - src/sabatier/chemistry/elements.csv
      - src/sabatier/chemistry/elements.py
      - src/sabatier/chemistry/exposure.py
      - src/sabatier/chemistry/neighbours.py
      - src/sabatier/chemistry/structures.py
      - src/sabatier/data/archives.py
      - src/sabatier/data/cards.py
      - src/sabatier/data/cells.py
      - src/sabatier/data/cif.py
      - src/sabatier/data/frames.py
      - src/sabatier/data/headers.py
      - src/sabatier/data/ingest
      - src/sabatier/data/poscar.py
      - src/sabatier/data/records.py
      - src/sabatier/data/sources.py
      - src/sabatier/data/survey.py
      - src/sabatier/data/tables.py
      - src/sabatier/data/tree.py
      - src/sabatier/data/xyz.py
      - src/sabatier/hashing.py
    outs:
      - outputs/records

  validate:
    desc: Stop on a unit or label fault, and set bad rows aside.
    cmd: scripts/sabatier stage validate
    deps:
      - outputs/records
      - src/sabatier/cli/stages/validate.py
      - src/sabatier/chemistry/adsorbates.py
      - src/sabatier/chemistry/bonds.py
      - src/sabatier/chemistry/elements.csv
      - src/sabatier/chemistry/elements.py
      - src/sabatier/chemistry/exposure.py
      - src/sabatier/chemistry/neighbours.py
      - src/sabatier/chemistry/structures.py
      - src/sabatier/data/gate
      - src/sabatier/data/records.py
      - src/sabatier/data/survey.py
      - src/sabatier/hashing.py
      - src/sabatier/reports/gate.py
      - src/sabatier/reports/templates/gate.html.j2
    params: [gate]
    outs:
      - outputs/checked
      - outputs/gate

  graphs:
    desc: Build each distinct set of graphs once.
    cmd: scripts/sabatier stage graphs
    deps:
      - outputs/checked
      - outputs/plan/graphs.json
      - src/sabatier/cli/stages/graphs.py
      - src/sabatier/chemistry/bonds.py
      - src/sabatier/chemistry/elements.csv
      - src/sabatier/chemistry/elements.py
      - src/sabatier/chemistry/neighbours.py
      - src/sabatier/chemistry/structures.py
      - src/sabatier/graphs
      - src/sabatier/hashing.py
      - src/sabatier/ragged.py
    outs:
      - outputs/graphs

  split:
    desc: Assign each record to training, validation or test.
    cmd: scripts/sabatier stage split
    deps:
      - data  # split.files may lie here
      - outputs/checked
      - src/sabatier/cli/stages/split.py
      - src/sabatier/data/splits.py
      - src/sabatier/hashing.py
    params: [split]
    outs:
      - outputs/split.csv

  train:
    foreach: ${runs}
    do:
      desc: Train one run, score it on the held-out rows, and log it to MLflow.
      cmd: scripts/sabatier stage train ${key}
      deps:
        - outputs/checked
        - outputs/graphs/${key}.json
        - outputs/plan/runs/${key}.json
        - outputs/split.csv
        - src/sabatier/cli/stages/train.py
        - src/sabatier/chemistry/elements.csv
        - src/sabatier/models/bundle.py
        - src/sabatier/models/card.py
        - src/sabatier/models/domain.py
        - src/sabatier/models/predictor.py
        - src/sabatier/models/sources.py
        - src/sabatier/training/calibration.py
        - src/sabatier/training/checkpoint.py
        - src/sabatier/training/device.py
        - src/sabatier/training/evaluate.py
        - src/sabatier/training/loop.py
        - src/sabatier/training/losses.py
        - src/sabatier/training/metrics.py
        - src/sabatier/training/results.py
        - src/sabatier/training/targets.py
        - src/sabatier/training/train.py
      outs:
        - outputs/runs/${key}

  evaluate:
    desc: Compare the runs, and name the best by validation.
    cmd: scripts/sabatier stage evaluate
    deps:
      - outputs/gate/counts.json
      - outputs/raw/dataset.json
      - outputs/runs
      - src/sabatier/cli/stages/evaluate.py
      - src/sabatier/reports/training_plots.py
      - src/sabatier/training/metrics.py
    params: [runs]
    outs:
      - outputs/plots
    metrics:
      - metrics.json:
          cache: false

  register:
    desc: Register every run in MLflow, and give the best the alias champion.
    cmd: scripts/sabatier stage register
    always_changed: true  # DVC cannot see into the MLflow store
    deps:
      - metrics.json
      - outputs/gate
      - outputs/runs

plots:
  - Parity of the best run:
      template: scatter
      x: {outputs/plots/predictions.csv: e_ads}
      y: {outputs/plots/predictions.csv: energy_eV}
      x_label: Label (eV)
      y_label: Prediction (eV)
  - Screening window of the best run:
      template: confusion
      x: {outputs/plots/predictions.csv: label_class}
      y: {outputs/plots/predictions.csv: predicted_class}
      x_label: Label
      y_label: Prediction
  - Learning curve of the best run:
      x: {outputs/plots/history.csv: epoch}
      y: {outputs/plots/history.csv: valid_mae}
      y_label: Validation MAE (eV)
  - outputs/plots/parity.png
  - outputs/plots/curves.png
