# A null leaves the default in force, which for model, graph and train is each model's own.
# To try a value without editing this file: dvc exp run -S train.epochs=50

# Catalogue names or cards. A list means the first that can be had; a single name is strict.
# 'a+b' trains on both.
dataset: [clusters, starter]

gate:
  max_quarantined: null  # the share of a source that may be set aside before the gate stops
  accept: []  # failed checks that you have looked into, by their names in the report

split:
  method: random  # or composition, group, size, kfold, files
  seed: 0
  valid: 0.1
  test: 0.1
  folds: null  # for kfold, with the fold to test on
  fold: null
  files: null  # for files: a table in data/ with the columns id and part

# One training stage each. A run's name is its model, unless it says otherwise. Its own model,
# graph and train keys win over the shared ones below.
runs:
  be-cgcnn: {}
  be-icgcnn: {}
  be-ogcnn: {}
  be-ogcnn-multitask:
    model: {name: be-ogcnn}
    train:
      weights: {d_band: 1.0, total_energy: 1.0}  # equal, as in the paper
  sitenet: {}

model:
  preset: null  # 'paper' gives a paper's model its published widths and schedule
  width: null
  depth: null

graph:
  tolerance: null  # Å beyond the sum of the covalent radii within which atoms are bonded

train:
  seed: 0
  epochs: null
  batch_size: null
  learning_rate: null
  weight_decay: null
  device: auto  # or cpu, or cuda
