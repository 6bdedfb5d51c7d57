kmeans:
  family: partition
  # One start often merges two true clusters and splits another; the best of three seldom does.
  estimator: {_target_: rai_tracker.algorithms.estimators.kmeans.BoundedKMeans, n_clusters: 4, n_init: 3}
  count: n_clusters
  rule: centres
  # The obvious choices come first, so that no sweep can lose to them.
  first_trials: {max_clusters: 8}
