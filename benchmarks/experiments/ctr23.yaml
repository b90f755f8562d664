# The 35 regression tasks of OpenML-CTR23 on their official folds, with the strong rivals.
suites: 353
selectors:
  - sas_plus
  - sas
  - rf_regression
  - rf_tuned
  - gbm_regression
  - knn
  - multiclass
  - pairwise
  - random
  - average
  - greedy_ensemble
  - stacking
