name: lightgbm
hyperparameters:
- {type: uniform_int, name: n_estimators, lower: 50, upper: 1000, default_value: 200, log: true}
- {type: uniform_float, name: learning_rate, lower: 0.01, upper: 0.3, default_value: 0.07, log: true}
- {type: uniform_int, name: num_leaves, lower: 4, upper: 128, default_value: 31, log: true}
- {type: uniform_int, name: min_child_samples, lower: 2, upper: 100, default_value: 20, log: true}
- {type: uniform_float, name: colsample_bytree, lower: 0.4, upper: 1.0, default_value: 1.0}
