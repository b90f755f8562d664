# The dissertation's experiment, on the table that --table and --target name.
# Its 2,130,000 rows were split into 50,000 for the learners, 1,872,000 for the selectors
# and 208,000 for the test. These are the same proportions. The grids are our own.
# Our stored run used 227,214 Lending Club loans of 2007 to 2014, as cleaned by ValidMind, with 14
# features where the dissertation had 74, so compare gains and not errors. It keeps grade, sub_grade
# and installment, which nearly fix the rate, as the dissertation dropped only columns with gaps.
# results/thesis_splits.csv joins four runs, with `--seed 1` to `--seed 4` and
# `--n-seeds 1 --selectors sas,rf_regression`. It lacks their slow `single_best_all_rows`.
protocol: holdout
test_share: 0.09765
learner_rows: 0.02601
learning_curve: true
# The portfolio `paper`, but for LightGBM, which the dissertation did not have.
portfolio: [lasso, sgd, mlp, catboost, random_forest, adaboost, ransac, gradient_boosting]
tuning: {search: grid, budget: 8, selectors: false}
n_seeds: 3
selectors:
  - sas
  # Only the pairing changes the network, so each seed trains two, which all these share.
  - name: sas
    sweep:
      k: [3, 5, 16, 32, 128]
      pairing: [distance, cluster]
      weighting: [plain, distance]
  - rf_regression
  - random
  - average
