# The dissertation's experiment, on the table that --table and --target name.
# Its 2,130,000 rows were split into 50,000 for the learners, 1,872,000 for the selectors
# and 208,000 for the test. These are the same proportions. The grids are our own.
# Our stored run used 227,214 Lending Club loans of 2007 to 2014, as cleaned by ValidMind, with 14
# features where the dissertation had 74, so compare gains and not errors. It keeps grade, sub_grade
# and installment, which nearly fix the rate, as the dissertation dropped only columns with gaps.
protocol: holdout
test_share: 0.09765
learner_rows: 0.02601
learning_curve: true
# The portfolio `paper`, but for LightGBM, which the dissertation did not have.
portfolio: [lasso, sgd, mlp, catboost, random_forest, adaboost, ransac, gradient_boosting]
tuning: {search: grid, budget: 8, selectors: false}
selectors:
  - {name: sas, label: sas k=3 distance plain, params: {k: 3, pairing: distance, weighting: plain}}
  - {name: sas, label: sas k=5 distance plain, params: {k: 5, pairing: distance, weighting: plain}}
  - {name: sas, label: sas k=16 distance plain, params: {k: 16, pairing: distance, weighting: plain}}
  - {name: sas, label: sas k=32 distance plain, params: {k: 32, pairing: distance, weighting: plain}}
  - {name: sas, label: sas k=128 distance plain, params: {k: 128, pairing: distance, weighting: plain}}
  - {name: sas, label: sas k=3 distance weighted, params: {k: 3, pairing: distance, weighting: distance}}
  - {name: sas, label: sas k=5 distance weighted, params: {k: 5, pairing: distance, weighting: distance}}
  - {name: sas, label: sas k=16 distance weighted, params: {k: 16, pairing: distance, weighting: distance}}
  - {name: sas, label: sas k=32 distance weighted, params: {k: 32, pairing: distance, weighting: distance}}
  - {name: sas, label: sas k=128 distance weighted, params: {k: 128, pairing: distance, weighting: distance}}
  - {name: sas, label: sas k=3 cluster plain, params: {k: 3, pairing: cluster, weighting: plain}}
  - {name: sas, label: sas k=5 cluster plain, params: {k: 5, pairing: cluster, weighting: plain}}
  - {name: sas, label: sas k=16 cluster plain, params: {k: 16, pairing: cluster, weighting: plain}}
  - {name: sas, label: sas k=32 cluster plain, params: {k: 32, pairing: cluster, weighting: plain}}
  - {name: sas, label: sas k=128 cluster plain, params: {k: 128, pairing: cluster, weighting: plain}}
  - {name: sas, label: sas k=3 cluster weighted, params: {k: 3, pairing: cluster, weighting: distance}}
  - {name: sas, label: sas k=5 cluster weighted, params: {k: 5, pairing: cluster, weighting: distance}}
  - {name: sas, label: sas k=16 cluster weighted, params: {k: 16, pairing: cluster, weighting: distance}}
  - {name: sas, label: sas k=32 cluster weighted, params: {k: 32, pairing: cluster, weighting: distance}}
  - {name: sas, label: sas k=128 cluster weighted, params: {k: 128, pairing: cluster, weighting: distance}}
  - rf_regression
  - random
  - average
