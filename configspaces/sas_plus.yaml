name: sas_plus
hyperparameters:
  # Network
  - {type: uniform_int, name: n_encoders, lower: 2, upper: 8, default_value: 4}
  - {type: ordinal, name: width, sequence: [48, 64, 96, 128, 192], default_value: 96}
  - {type: uniform_int, name: waves, lower: 0, upper: 32, default_value: 12}
  - {type: uniform_int, name: second_cycle, lower: 0, upper: 8, default_value: 4}
  - {type: ordinal, name: batch_size, sequence: [128, 256, 512], default_value: 256}
  - {type: uniform_float, name: learning_rate, lower: 3.0e-3, upper: 4.0e-2, log: true, default_value: 1.5e-2}
  - {type: uniform_float, name: weight_decay, lower: 0.01, upper: 1.0, log: true, default_value: 0.1}
  # Vote
  - {type: uniform_int, name: n_trees, lower: 4, upper: 50, log: true, default_value: 24}
