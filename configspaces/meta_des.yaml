name: meta_des
hyperparameters:
- {type: uniform_int, name: k, lower: 3, upper: 200, default_value: 7, log: true}
- {type: uniform_int, name: profile_k, lower: 3, upper: 50, default_value: 5, log: true}
- {type: uniform_float, name: threshold, lower: 0.2, upper: 0.9, default_value: 0.5}
