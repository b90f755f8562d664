name: gbm_regression
hyperparameters:
  # The most rounds; cross-validation stops earlier.
  - {type: uniform_int, name: n_estimators, lower: 50, upper: 2000, log: true, default_value: 120}
  - {type: uniform_float, name: learning_rate, lower: 0.02, upper: 0.4, log: true, default_value: 0.15}
  # The most leaves; above 16, a tree gets one for every 200 rows.
  - {type: uniform_int, name: num_leaves, lower: 4, upper: 128, log: true, default_value: 96}
  - {type: uniform_int, name: min_child_samples, lower: 3, upper: 100, log: true, default_value: 10}
  - {type: uniform_float, name: max_features, lower: 0.3, upper: 1.0, default_value: 0.7}
