name: ransac
hyperparameters:
- {type: uniform_float, name: min_samples, lower: 0.05, upper: 0.9, default_value: 0.25}
- {type: uniform_int, name: max_trials, lower: 20, upper: 300, default_value: 100, log: true}
