minibatch_kmeans:
  family: partition
  estimator: {_target_: sklearn.cluster.MiniBatchKMeans, n_clusters: 4, n_init: 3, batch_size: 1024}
  count: n_clusters
  rule: centres
  space:
    batch_size: {choices: [256, 1024, 4096]}
