agglomerative:
  family: hierarchical
  estimator: {_target_: rai_tracker.algorithms.estimators.agglomerative.FastAgglomerative, n_clusters: 4, linkage: ward}
  count: n_clusters
  # Time and memory are quadratic in the rows.
  max_rows: 3000
  pair_bytes: 8
  space:
    # The metric is not searched, as Ward's linkage exists for Euclidean distance only.
    linkage: {choices: [ward, complete, average, single]}
