name: lasso_classifier
hyperparameters:
- {type: uniform_float, name: C, lower: 0.001, upper: 100.0, default_value: 1.0, log: true}
- {type: constant, name: l1_ratio, value: 1.0}
- {type: constant, name: solver, value: saga}
- {type: constant, name: max_iter, value: 100}
