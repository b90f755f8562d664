name: multiclass
hyperparameters:
  - {type: uniform_int, name: n_estimators, lower: 50, upper: 300, log: true, default_value: 100}
  - {type: uniform_int, name: min_samples_leaf, lower: 1, upper: 50, log: true, default_value: 4}
  - {type: uniform_float, name: max_features, lower: 0.1, upper: 1.0, default_value: 0.4}
