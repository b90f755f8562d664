name: gaussian_process_classifier
hyperparameters:
- {type: uniform_int, name: centres, lower: 100, upper: 3000, default_value: 600, log: true}
