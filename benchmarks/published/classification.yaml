# Choosing for each row among the strong classifiers. FOLDER has the tables and an index.csv.
#   sas-openml run benchmarks/published/classification.yaml --table FOLDER --out runs/classification
loss: log_loss
portfolio: strong
max_rows: 3000
folds: 2
inner_folds: 3
selectors: [sas_plus, sas_fast, sas, ola, rf_regression, rf_tuned, knn, multiclass, random, average, greedy_ensemble, stacking, knora_u, meta_des]
