# Forecasters, with numeric features. measure.py writes split.parquet.
log: {path: ../data/logs/m3/log.parquet, name: m3}
instances: ../data/logs/m3/split.parquet
selectors: [kernel_ridge, sas_plus, ridge, knn, best_per_segment]
