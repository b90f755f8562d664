# At half of GPT-4's mean price on the training rows.
log: {path: ../data/logs/routerbench_slice/log.parquet, name: routerbench_slice}
instances: ../data/logs/routerbench_slice/instances.parquet
max_price: 0.00251
selectors: [kernel_ridge, sas_plus, ridge, knn, best_per_segment]
