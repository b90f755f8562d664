name: ola
hyperparameters:
- {type: uniform_int, name: k, lower: 3, upper: 200, default_value: 7, log: true}
