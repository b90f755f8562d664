name: ransac_classifier
hyperparameters:
- {type: uniform_int, name: max_trials, lower: 3, upper: 50, default_value: 10, log: true}
- {type: uniform_float, name: min_samples, lower: 0.05, upper: 0.8, default_value: 0.2}
