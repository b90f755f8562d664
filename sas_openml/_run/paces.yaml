# Written by benchmarks/paces.py. `FoldSize.terms` says what each law multiplies.
probe: 0.0045
overhead: {start: 4, torch: 3, fold: 0.3, report: 4, figures: 2}
built_ins:
  strong_lightgbm:
    law: [-1.01, 0.57, 0.55, 0.76, -0.77, 1.36, 0.3]
  strong_catboost:
    law: [-0.72, 0.53, 0.67, 0.86, -1.05, 1.54, 0.3]
  extra_trees:
    law: [-0.96, 0.58, 0.55, 0.55, 0.4, -0.13, 0.3]
  neighbours:
    law: [-1.91, 0.66, 0.18, 0.3, 0.39, 0.02, 0.3]
  splines:
    law: [-2.9, 0.44, 0.44, 1.23, 0.15, 0.69, 0.3]
  lasso:
    law: [-3.06, 0.35, 0.13, 0.39, 1.76, 0.22, 0.3]
  sgd:
    law: [-3.13, 0.16, 0.2, 0.28, 0.59, 0.41, 0.3]
  mlp:
    law: [-0.57, 0.51, 0.43, 0.06, -0.38, 0.15, 0.3]
  catboost:
    law: [-0.26, 0.36, 0.3, 1.31, -0.03, 0.98, 0.3]
  random_forest:
    law: [-0.03, 0.49, 0.69, 0.64, -0.53, 0.22, 0.3]
  adaboost:
    law: [-1.28, 0.2, 0.82, 0.67, -0.25, 0.15, 0.3]
  ransac:
    law: [-1.45, 0.34, 0.11, 0.48, -0.12, 0.17, 0.3]
  gradient_boosting:
    law: [-0.52, 0.51, 0.64, 0.91, -0.17, 1.41, 0.3]
  lightgbm:
    law: [-1.19, 0.4, 0.2, 0.87, -0.17, 1.16, 0.3]
  average:
    law: [-6.98, -0.03, 0.12, 0.03, -0.0, 0.02, 0.3]
    kind: combiner
  gbm_regression:
    law: [-1.95, 0.53, 0.45, 0.56, -0.26, -0.07, 0.83]
  greedy_ensemble:
    law: [-5.53, 0.25, 0.27, -0.02, 0.72, 0.28, 0.3]
    kind: combiner
  kernel_ridge:
    law: [-3.04, 1.28, 0.12, 0.25, -0.09, 0.05, 0.33]
  knn:
    law: [-2.21, 0.96, -0.09, 0.33, 0.07, 0.03, 0.35]
  knora_u:
    law: [-4.66, 0.76, 0.43, 0.31, 0.34, -0.25, 0.3]
    kind: combiner
  meta_des:
    law: [-3.06, 1.04, 0.37, 0.21, 0.29, 0.07, 0.3]
    kind: combiner
  multiclass:
    law: [-1.38, 0.46, 0.84, 0.46, -0.45, 0.01, 0.03]
  ola:
    law: [-4.73, 0.82, 0.52, 0.42, 0.36, -0.3, 0.09]
  pairwise:
    law: [-1.04, 0.41, 0.19, 0.34, -0.13, -0.11, 1.65]
  random:
    law: [-6.69, 0.21, 0.46, 0.14, -0.04, -0.04, -0.01]
  rf_regression:
    law: [-2.6, 0.83, 0.67, 1.03, -0.36, 0.22, 0.2]
  rf_tuned:
    law: [-0.88, 0.81, 0.64, 0.97, -0.42, 0.21, 0.2]
  ridge:
    law: [-5.75, 0.44, 0.31, 0.68, -0.03, 0.04, 0.16]
  sas:
    law: [-0.52, 0.74, 0.33, 0.13, -0.2, 0.06, 0.13]
    predict_params: [k, weighting, vote, within_margin]
    uses_torch: true
  stacking:
    law: [-2.83, 0.63, 0.6, 0.5, 0.24, 1.26, 0.3]
    kind: combiner
  best_per_segment:
    law: [-6.07, 0.55, 0.19, 0.12, 0.0, 0.4, 0.32]
  tabular_network:
    law: [-0.21, 0.6, 0.51, 0.35, -0.61, 0.2, 0.3]
  gaussian_process:
    law: [-0.82, 0.68, 0.09, 0.55, -0.4, 0.61, 0.3]
  fixed_mix:
    law: [-0.57, 0.6, 0.67, 0.59, -0.0, 1.03, 0.3]
    kind: combiner
  sas_fast:
    law: [0.21, 0.57, 0.45, 0.24, -0.14, -0.02, 0.09]
    uses_torch: true
  sas_plus:
    law: [-0.05, 0.64, 0.41, 0.29, -0.17, -0.02, 0.13]
    uses_torch: true
  sas_mix:
    law: [-0.38, 0.59, 0.57, -0.03, 0.21, 0.45, 0.3]
    kind: combiner
