name: selector_regressor
hyperparameters:
- {type: categorical, name: selector, choices: [sas_mix, fixed_mix, stacking, greedy_ensemble, sas_fast, sas_plus, sas, rf_tuned, gbm_regression, knn, single_best], default_value: stacking}
- {type: categorical, name: protocol, choices: [refit, crossfit, holdout], default_value: refit}
- {type: uniform_int, name: inner_folds, lower: 2, upper: 10, default_value: 3}
- {type: uniform_float, name: learner_rows, lower: 0.2, upper: 0.8, default_value: 0.5}
conditions:
- {type: NEQ, child: inner_folds, parent: protocol, value: holdout}
- {type: EQ, child: learner_rows, parent: protocol, value: holdout}
