# The tables with over 30,000 rows, under the paper's protocol: few rows for the learners.
protocol: holdout
folds: 2
learner_rows: 0.15
max_rows: 40000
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
tables:
  - {path: ../data/beijing_pm25.parquet, target: pm2.5}
  - {path: ../data/diamonds.parquet, target: price}
  - {path: ../data/lending_club.parquet, target: int_rate}
  - {path: ../data/nyc_flights.parquet, target: arr_delay}
  - {path: ../data/physiochemical_protein.parquet, target: RMSD}
  - {path: ../data/sgemm_gpu.parquet, target: Run1}
