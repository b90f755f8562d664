name: sgd_classifier
hyperparameters:
- {type: uniform_float, name: alpha, lower: 1.0e-06, upper: 0.1, default_value: 0.001, log: true}
- {type: constant, name: loss, value: log_loss}
- {type: categorical, name: penalty, choices: [l2, l1, elasticnet], default_value: l2}
