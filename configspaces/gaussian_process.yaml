name: gaussian_process
hyperparameters:
- {type: uniform_int, name: centres, lower: 200, upper: 3000, default_value: 1000, log: true}
- {type: uniform_int, name: search_rows, lower: 200, upper: 1500, default_value: 700, log: true}
