# RouterDC's three tasks that no training row has.
log: {path: ../data/logs/routerdc/log.parquet, name: routerdc_unseen}
instances: ../data/logs/routerdc/instances.parquet
columns: {test: ood}
selectors: [kernel_ridge, sas_plus, ridge, knn, best_per_segment]
