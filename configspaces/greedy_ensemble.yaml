name: greedy_ensemble
hyperparameters:
  - {type: uniform_int, name: size, lower: 5, upper: 200, log: true, default_value: 50}
