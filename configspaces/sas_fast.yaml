name: sas_fast
hyperparameters:
  - {type: uniform_int, name: n_personas, lower: 32, upper: 512, log: true, default_value: 200}
  - {type: uniform_int, name: embedding_size, lower: 4, upper: 24, default_value: 12}
  - {type: uniform_float, name: temperature, lower: 0.01, upper: 0.2, log: true, default_value: 0.05}
  - {type: uniform_float, name: head_weight, lower: 0.01, upper: 1.0, log: true, default_value: 0.05}
  - {type: ordinal, name: batch_size, sequence: [256, 384, 512], default_value: 384}
  - {type: uniform_float, name: learning_rate, lower: 2.0e-3, upper: 2.0e-2, log: true, default_value: 1.0e-2}
