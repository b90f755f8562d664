name: tabular_network_classifier
hyperparameters:
- {type: uniform_float, name: learning_rate, lower: 0.001, upper: 0.02, default_value: 0.006, log: true}
- {type: uniform_float, name: weight_decay, lower: 0.003, upper: 1.0, default_value: 0.2, log: true}
- {type: uniform_int, name: width, lower: 32, upper: 512, default_value: 128, log: true}
- {type: uniform_int, name: layers, lower: 1, upper: 4, default_value: 2}
- {type: uniform_int, name: epochs, lower: 10, upper: 400, default_value: 40, log: true}
- {type: uniform_int, name: most_steps, lower: 1000, upper: 40000, default_value: 8000, log: true}
