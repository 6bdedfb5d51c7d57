kmedoids:
  family: partition
  estimator: {_target_: rai_tracker.algorithms.estimators.kmedoids.KMedoids, n_clusters: 4, metric: euclidean}
  count: n_clusters
  # Time and memory are quadratic in the rows.
  max_rows: 3000
  pair_bytes: 8
  # A medoid is a person's row, so a stored model must not hold it.
  rule: learned
  space:
    metric: {choices: [euclidean, manhattan]}
