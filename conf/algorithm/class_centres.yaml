class_centres:
  family: partition
  estimator: {_target_: rai_tracker.algorithms.classes.imitations.ClassCentres, n_clusters: 3}
  count: n_clusters
  input: typed
  max_rows: 3000
  rule: centres
  space:
    covariance: {choices: [independent, shared]}
