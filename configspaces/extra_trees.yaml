name: extra_trees
hyperparameters:
- {type: uniform_int, name: trees, lower: 30, upper: 300, default_value: 100, log: true}
- {type: uniform_int, name: split_rows, lower: 2, upper: 30, default_value: 3, log: true}
- {type: uniform_float, name: feature_share, lower: 0.2, upper: 1.0, default_value: 0.7}
