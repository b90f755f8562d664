name: realmlp_classifier
hyperparameters:
- {type: uniform_float, name: lr, lower: 0.02, upper: 0.3, default_value: 0.04, log: true}
- {type: uniform_float, name: wd, lower: 0.001, upper: 0.05, default_value: 0.02, log: true}
- {type: uniform_float, name: p_drop, lower: 0.01, upper: 0.5, default_value: 0.15}
- {type: uniform_int, name: n_epochs, lower: 64, upper: 512, default_value: 256, log: true}
- {type: constant, name: device, value: auto}
