name: tabm
hyperparameters:
- {type: uniform_float, name: learning_rate, lower: 0.0001, upper: 0.005, default_value: 0.002, log: true}
- {type: uniform_float, name: weight_decay, lower: 0.0001, upper: 0.1, default_value: 0.0003, log: true}
- {type: uniform_int, name: width, lower: 64, upper: 1024, default_value: 512, log: true}
- {type: uniform_int, name: members, lower: 8, upper: 64, default_value: 32, log: true}
- {type: uniform_int, name: patience, lower: 4, upper: 64, default_value: 16, log: true}
- {type: uniform_int, name: most_epochs, lower: 100, upper: 2000, default_value: 1000, log: true}
- {type: constant, name: device, value: auto}
