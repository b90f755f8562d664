name: tabular_network
hyperparameters:
- {type: uniform_float, name: learning_rate, lower: 0.001, upper: 0.02, default_value: 0.008, log: true}
- {type: uniform_float, name: weight_decay, lower: 0.003, upper: 1.0, default_value: 0.3, log: true}
- {type: uniform_int, name: width, lower: 32, upper: 512, default_value: 128, log: true}
- {type: uniform_int, name: layers, lower: 2, upper: 4, default_value: 3}
- {type: uniform_int, name: epochs, lower: 20, upper: 400, default_value: 80, log: true}
- {type: uniform_int, name: most_steps, lower: 1000, upper: 40000, default_value: 6000, log: true}
