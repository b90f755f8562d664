# Written by benchmarks/paces.py. `FoldSize.terms` says what each law multiplies.
probe: 0.0045
overhead: {start: 4, torch: 3, fold: 0.3, report: 4, figures: 2}
built_ins:
  strong_lightgbm:
    law: [-1.04, 0.56, 0.59, 0.77, -0.75, 1.36, 0.3]
  strong_catboost:
    law: [-0.74, 0.53, 0.68, 0.87, -1.03, 1.53, 0.3]
  extra_trees:
    law: [-0.97, 0.57, 0.55, 0.55, 0.4, -0.14, 0.3]
  neighbours:
    law: [-1.92, 0.65, 0.19, 0.3, 0.38, 0.01, 0.3]
  splines:
    law: [-2.92, 0.44, 0.44, 1.25, 0.14, 0.69, 0.3]
  lasso:
    law: [-3.07, 0.35, 0.16, 0.4, 1.74, 0.21, 0.3]
  sgd:
    law: [-3.15, 0.16, 0.22, 0.28, 0.59, 0.41, 0.3]
  mlp:
    law: [-0.59, 0.5, 0.45, 0.07, -0.36, 0.15, 0.3]
  catboost:
    law: [-0.29, 0.35, 0.34, 1.31, -0.03, 0.97, 0.3]
  random_forest:
    law: [-0.05, 0.47, 0.7, 0.63, -0.45, 0.17, 0.3]
  adaboost:
    law: [-1.3, 0.19, 0.82, 0.67, -0.25, 0.14, 0.3]
  ransac:
    law: [-1.46, 0.33, 0.11, 0.49, -0.11, 0.15, 0.3]
  gradient_boosting:
    law: [-0.52, 0.51, 0.65, 0.88, -0.16, 1.4, 0.3]
  lightgbm:
    law: [-1.21, 0.4, 0.21, 0.86, -0.07, 1.13, 0.3]
  average:
    law: [-6.98, -0.03, 0.12, 0.03, -0.0, 0.02, 0.3]
    kind: combiner
  gbm_regression:
    law: [-1.97, 0.54, 0.45, 0.57, -0.23, -0.07, 0.85]
  greedy_ensemble:
    law: [-5.54, 0.25, 0.29, -0.03, 0.73, 0.28, 0.3]
    kind: combiner
  kernel_ridge:
    law: [-3.04, 1.29, 0.13, 0.24, -0.09, 0.05, 0.34]
  knn:
    law: [-2.2, 0.96, -0.09, 0.33, 0.07, 0.03, 0.36]
  knora_u:
    law: [-4.67, 0.76, 0.44, 0.31, 0.34, -0.26, 0.3]
    kind: combiner
  meta_des:
    law: [-3.07, 1.02, 0.38, 0.2, 0.29, 0.06, 0.3]
    kind: combiner
  multiclass:
    law: [-1.35, 0.47, 0.84, 0.44, -0.45, 0.0, 0.08]
  ola:
    law: [-4.73, 0.82, 0.52, 0.42, 0.41, -0.33, 0.09]
  pairwise:
    law: [-1.04, 0.42, 0.19, 0.33, -0.13, -0.13, 1.65]
  random:
    law: [-6.68, 0.22, 0.46, 0.14, -0.06, -0.04, -0.0]
  rf_regression:
    law: [-2.59, 0.83, 0.66, 1.04, -0.35, 0.19, 0.22]
  rf_tuned:
    law: [-0.86, 0.82, 0.62, 0.95, -0.4, 0.19, 0.2]
  ridge:
    law: [-5.73, 0.44, 0.32, 0.66, -0.04, 0.02, 0.17]
  sas:
    law: [-0.5, 0.78, 0.32, 0.13, -0.07, -0.0, 0.12]
    predict_params: [k, weighting, vote, within_margin]
    uses_torch: true
  stacking:
    law: [-2.81, 0.65, 0.61, 0.47, 0.31, 1.26, 0.3]
    kind: combiner
  best_per_segment:
    law: [-5.8, 0.58, 0.2, -0.02, 0.0, 0.4, 0.33]
  tabular_network:
    law: [-0.21, 0.6, 0.51, 0.35, -0.6, 0.19, 0.3]
  gaussian_process:
    law: [-0.81, 0.67, 0.09, 0.55, -0.38, 0.6, 0.3]
  fixed_mix:
    law: [-0.55, 0.61, 0.65, 0.57, 0.01, 1.02, 0.3]
    kind: combiner
  sas_mix:
    law: [-0.51, 0.43, 0.66, -0.02, 0.03, 0.61, 0.3]
    kind: combiner
  sas_fast:
    law: [-0.42, 0.53, 0.4, 0.2, -0.02, 0.03, 0.11]
    uses_torch: true
  sas_plus:
    law: [0.11, 0.61, 0.44, 0.14, 0.0, -0.02, 0.1]
    uses_torch: true
