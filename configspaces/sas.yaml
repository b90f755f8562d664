name: sas
hyperparameters:
  # Performance space
  - {type: categorical, name: space, choices: [riip_mpre, error, rank], default_value: riip_mpre}
  - {type: categorical, name: metric, choices: [euclidean, cosine], default_value: euclidean}
  - {type: categorical, name: mpre_from, choices: [target, prediction], default_value: target}
  # Pairs
  - {type: categorical, name: pairing, choices: [distance, cluster], default_value: distance}
  - {type: uniform_float, name: close_quantile, lower: 0.01, upper: 0.25, log: true, default_value: 0.05}
  - {type: uniform_float, name: far_quantile, lower: 0.4, upper: 0.9, default_value: 0.7}
  - {type: uniform_float, name: feature_quantile, lower: 0.1, upper: 0.9, default_value: 0.5}
  - {type: uniform_float, name: positive_share, lower: 0.25, upper: 0.75, default_value: 0.5}
  - {type: uniform_float, name: hard_positive_share, lower: 0.0, upper: 1.0, default_value: 0.5}
  - {type: uniform_float, name: hard_negative_share, lower: 0.0, upper: 1.0, default_value: 0.5}
  - {type: uniform_int, name: n_clusters, lower: 1, upper: 10, default_value: 5}
  - {type: categorical, name: cluster_positive, choices: [same_cluster, same_best], default_value: same_cluster}
  - {type: categorical, name: cluster_negative, choices: [different_cluster, different_best], default_value: different_cluster}
  # Network. The loss `vote` is not searched, since it would ignore every setting of the pairs.
  - {type: categorical, name: loss, choices: [contrastive, triplet], default_value: contrastive}
  - {type: uniform_float, name: margin, lower: 0.25, upper: 4.0, log: true, default_value: 1.0}
  - {type: categorical, name: layers, choices: [40-20-20-8, 32-4, 64-64-8, 128-64-16], default_value: 40-20-20-8}
  - {type: categorical, name: whiten, choices: [true, false], default_value: true}
  - {type: uniform_float, name: steps_per_row, lower: 0.05, upper: 1.0, log: true, default_value: 0.25}
  - {type: ordinal, name: batch_size, sequence: [256, 512, 1024, 2048], default_value: 1024}
  - {type: uniform_float, name: learning_rate, lower: 1.0e-3, upper: 2.0e-2, log: true, default_value: 6.0e-3}
  # Vote
  - {type: ordinal, name: k, sequence: [3, 5, 16, 32, 128], default_value: 128}
  - {type: categorical, name: weighting, choices: [plain, distance], default_value: plain}
  - {type: categorical, name: vote, choices: [most_often, mean_rank, mean_cost], default_value: most_often}
  - {type: categorical, name: within_margin, choices: [false, true], default_value: false}
conditions:
  - {type: EQ, child: close_quantile, parent: pairing, value: distance}
  - {type: EQ, child: far_quantile, parent: pairing, value: distance}
  - {type: EQ, child: feature_quantile, parent: pairing, value: distance}
  - {type: EQ, child: hard_positive_share, parent: pairing, value: distance}
  - {type: EQ, child: hard_negative_share, parent: pairing, value: distance}
  - {type: EQ, child: n_clusters, parent: pairing, value: cluster}
  - {type: EQ, child: cluster_positive, parent: pairing, value: cluster}
  - {type: EQ, child: cluster_negative, parent: pairing, value: cluster}
  - {type: EQ, child: mpre_from, parent: space, value: riip_mpre}
