name: splines
hyperparameters:
- {type: uniform_int, name: knots, lower: 1, upper: 30, default_value: 8, log: true}
