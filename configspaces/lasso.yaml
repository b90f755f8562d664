name: lasso
hyperparameters:
- {type: uniform_float, name: alpha, lower: 1.0e-05, upper: 1.0, default_value: 0.001, log: true}
- {type: constant, name: max_iter, value: 2000}
