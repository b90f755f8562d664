name: gradient_boosting
hyperparameters:
- {type: uniform_int, name: n_estimators, lower: 50, upper: 500, default_value: 100, log: true}
- {type: uniform_float, name: learning_rate, lower: 0.01, upper: 0.3, default_value: 0.1, log: true}
- {type: uniform_int, name: max_depth, lower: 2, upper: 8, default_value: 3}
- {type: uniform_float, name: subsample, lower: 0.5, upper: 1.0, default_value: 1.0}
