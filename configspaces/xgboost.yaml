name: xgboost
hyperparameters:
- {type: uniform_float, name: learning_rate, lower: 0.01, upper: 0.1, default_value: 0.05, log: true}
- {type: uniform_int, name: most_rounds, lower: 300, upper: 10000, default_value: 1500, log: true}
- {type: uniform_int, name: depth, lower: 3, upper: 10, default_value: 6}
- {type: uniform_float, name: feature_share, lower: 0.2, upper: 1.0, default_value: 0.8}
- {type: uniform_float, name: row_share, lower: 0.5, upper: 1.0, default_value: 0.7}
