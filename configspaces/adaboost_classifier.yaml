name: adaboost_classifier
hyperparameters:
- {type: uniform_int, name: n_estimators, lower: 20, upper: 300, default_value: 50, log: true}
- {type: uniform_float, name: learning_rate, lower: 0.01, upper: 2.0, default_value: 1.0, log: true}
