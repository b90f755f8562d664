name: mlp
hyperparameters:
- {type: uniform_int, name: hidden_layer_sizes, lower: 16, upper: 256, default_value: 100, log: true}
- {type: uniform_float, name: alpha, lower: 1.0e-06, upper: 1.0, default_value: 0.0001, log: true}
- {type: uniform_float, name: learning_rate_init, lower: 0.0001, upper: 0.03, default_value: 0.005, log: true}
- {type: constant, name: max_iter, value: 200}
- {type: constant, name: early_stopping, value: true}
