name: rf_regression
hyperparameters:
  - {type: uniform_int, name: n_estimators, lower: 5, upper: 100, log: true, default_value: 10}
  - {type: uniform_int, name: min_samples_leaf, lower: 1, upper: 50, log: true, default_value: 1}
  - {type: uniform_float, name: max_features, lower: 0.1, upper: 1.0, default_value: 1.0}
