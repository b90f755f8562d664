# measure.py writes split.parquet, which tests 30% of the MMLU rows, and trains on GSM8K too.
log: {path: ../data/logs/routellm/log.parquet, name: routellm}
instances: ../data/logs/routellm/split.parquet
selectors: [kernel_ridge, sas_plus, ridge, knn, best_per_segment]
