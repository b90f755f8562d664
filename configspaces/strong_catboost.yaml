name: strong_catboost
hyperparameters:
- {type: uniform_float, name: learning_rate, lower: 0.02, upper: 0.15, default_value: 0.1, log: true}
- {type: uniform_int, name: most_rounds, lower: 300, upper: 10000, default_value: 1000, log: true}
- {type: uniform_int, name: depth, lower: 4, upper: 9, default_value: 6}
- {type: uniform_float, name: l2_leaf_reg, lower: 0.3, upper: 30.0, default_value: 1.0, log: true}
