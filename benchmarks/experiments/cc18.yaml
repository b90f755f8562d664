# The 72 classification tasks of OpenML-CC18 on their official folds, with the strong rivals.
suites: 99
selectors: [sas_plus, sas_fast, sas, ola, rf_regression, knn, random, average, greedy_ensemble, stacking, knora_u, meta_des]
