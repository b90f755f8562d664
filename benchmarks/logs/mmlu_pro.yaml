# measure.py writes split.parquet, which tests 30% of the questions.
log: {path: ../data/logs/mmlu_pro/log.parquet, name: mmlu_pro}
instances: ../data/logs/mmlu_pro/split.parquet
selectors: [kernel_ridge, sas_plus, ridge, knn, best_per_segment]
