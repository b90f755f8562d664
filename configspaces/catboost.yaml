name: catboost
hyperparameters:
- {type: uniform_int, name: iterations, lower: 100, upper: 2000, default_value: 400, log: true}
- {type: uniform_float, name: learning_rate, lower: 0.01, upper: 0.3, default_value: 0.1, log: true}
- {type: uniform_int, name: depth, lower: 3, upper: 10, default_value: 6}
- {type: uniform_float, name: l2_leaf_reg, lower: 0.5, upper: 30.0, default_value: 3.0, log: true}
