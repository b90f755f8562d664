name: random_forest
hyperparameters:
- {type: constant, name: n_estimators, value: 100}
- {type: uniform_float, name: max_features, lower: 0.2, upper: 1.0, default_value: 0.5}
- {type: uniform_int, name: min_samples_leaf, lower: 1, upper: 20, default_value: 1, log: true}
