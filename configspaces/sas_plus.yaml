name: sas_plus
hyperparameters:
  - {type: uniform_int, name: n_encoders, lower: 2, upper: 8, default_value: 4}
  - {type: ordinal, name: width, sequence: [32, 48, 64, 96, 128, 192], default_value: 64}
  - {type: ordinal, name: embedding_size, sequence: [8, 16, 24, 32, 48, 64], default_value: 48}
  - {type: uniform_int, name: waves, lower: 0, upper: 32, default_value: 12}
  - {type: ordinal, name: batch_size, sequence: [128, 256, 384, 512], default_value: 256}
  - {type: uniform_float, name: learning_rate, lower: 3.0e-3, upper: 5.0e-2, log: true, default_value: 2.0e-2}
  - {type: uniform_float, name: weight_decay, lower: 0.01, upper: 1.0, log: true, default_value: 0.1}
