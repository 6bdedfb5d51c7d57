hdbscan:
  family: density
  estimator: {_target_: sklearn.cluster.HDBSCAN, min_cluster_size: 15, min_samples: 5, copy: true}
  max_rows: 3000
  space:
    min_cluster_size: {low: 5, high: 300, log: true}
    # Left open it would follow min_cluster_size, and call most rows noise.
    min_samples: {low: 1, high: 15, log: true}
    cluster_selection_method: {choices: [eom, leaf]}
