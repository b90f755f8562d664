name: sgd
hyperparameters:
- {type: uniform_float, name: alpha, lower: 1.0e-07, upper: 0.1, default_value: 0.0001, log: true}
- {type: uniform_float, name: eta0, lower: 0.0001, upper: 0.1, default_value: 0.01, log: true}
- type: categorical
  name: loss
  choices: [squared_error, huber, epsilon_insensitive]
  default_value: squared_error
- type: categorical
  name: penalty
  choices: [l2, l1, elasticnet]
  default_value: l2
