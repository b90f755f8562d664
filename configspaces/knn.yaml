name: knn
hyperparameters:
  # Leave-one-out picks k, up to this.
  - {type: ordinal, name: max_k, sequence: [16, 32, 64, 128, 256, 512], default_value: 256}
