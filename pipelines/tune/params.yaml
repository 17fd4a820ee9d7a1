# The dataset, the gate and the split are those of the project's params.yaml.
preset: quick

# The starting point, which is trial 0. Each task with labels starts at the model's own weight, or
# else at the paper's 1.
model: {name: be-ogcnn}

# A list is a choice, and {low, high} a range. Any key of model, graph or train can stand here.
space:
  model:
    width: [16, 24, 32, 48, 64]
    depth: {low: 1, high: 4}
  train:
    learning_rate: {low: 0.001, high: 0.03, log: true}
    weights:
      d_band: {low: 0.03, high: 10, log: true}
      total_energy: {low: 0.03, high: 10, log: true}

trials: 12
folds: 3
confirm: 8  # fresh pairs of runs, which set the best trial against the start
round_size: 4  # trials proposed together; give a cluster as many as it has cores
random_trials: 4
seed: 0

presets:
  quick:
    model: {width: 32, depth: 2}
    train: {epochs: 60}
  weights:  # what the task weights alone can gain
    vary: [train.weights]
    model: {width: 32, depth: 2}
    train: {epochs: 60}
  speed:
    objectives: error-and-speed
    model: {width: 32, depth: 2}
    train: {epochs: 60}
  paper:  # starts from the paper's widths and schedule. It wants a GPU.
    trials: 100
    random_trials: 16
    folds: 5
    model: {preset: paper}
    space:
      model: {width: [128, 256, 512, 1024, 1536]}
      train: {learning_rate: {low: 0.0001, high: 0.005}}
