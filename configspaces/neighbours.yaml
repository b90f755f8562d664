name: neighbours
hyperparameters:
- {type: uniform_int, name: most_neighbours, lower: 8, upper: 256, default_value: 64, log: true}
- {type: uniform_float, name: emphasis, lower: 0.1, upper: 1.0, default_value: 0.5}
