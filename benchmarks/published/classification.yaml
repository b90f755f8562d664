# Choosing for each row among the strong classifiers. FOLDER has the tables and an index.csv.
#   sas-openml run benchmarks/published/classification.yaml --table FOLDER --out runs/classification
# All the tables were seen in development.
loss: log_loss
portfolio: strong
max_rows: 3000
folds: 2
n_seeds: 3
control: null
selectors: [sas_plus, sas_fast, sas, ola, knn, average, stacking, fixed_mix, sas_mix]
