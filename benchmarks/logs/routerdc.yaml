# RouterDC's own training and test rows.
log: {path: ../data/logs/routerdc/log.parquet, name: routerdc}
instances: ../data/logs/routerdc/instances.parquet
selectors: [kernel_ridge, sas_plus, ridge, knn, best_per_segment]
