name: strong_lightgbm
hyperparameters:
- {type: uniform_float, name: learning_rate, lower: 0.01, upper: 0.1, default_value: 0.045, log: true}
- {type: uniform_int, name: most_rounds, lower: 300, upper: 10000, default_value: 1200, log: true}
- {type: uniform_int, name: leaves, lower: 8, upper: 256, default_value: 48, log: true}
- {type: uniform_int, name: leaf_rows, lower: 1, upper: 100, default_value: 8, log: true}
- {type: uniform_float, name: feature_share, lower: 0.2, upper: 1.0, default_value: 0.6}
- {type: uniform_float, name: row_share, lower: 0.5, upper: 1.0, default_value: 0.8}
