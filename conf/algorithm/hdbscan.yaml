hdbscan:
  family: density
  # One matrix product gives all distances; the default k-d tree is far slower in wide tables.
  estimator: {_target_: sklearn.cluster.HDBSCAN, min_cluster_size: 15, min_samples: 5, algorithm: brute, copy: true}
  # Time and memory are quadratic in the rows.
  max_rows: 3000
  pair_bytes: 16
  space:
    min_cluster_size: {low: 5, high: 300, log: true}
    # Left open it would follow min_cluster_size, and call most rows noise.
    min_samples: {low: 1, high: 15, log: true}
    cluster_selection_method: {choices: [eom, leaf]}
