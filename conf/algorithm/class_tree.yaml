class_tree:
  family: partition
  estimator: {_target_: rai_tracker.algorithms.classes.imitations.ClassTree, n_clusters: 3}
  count: n_clusters
  input: typed
  max_rows: 3000
  rule: tree
  space:
    covariance: {choices: [independent, shared]}
    # With more leaves it is no easier to read than the classes' own table of points.
    leaves_per_cluster: {choices: [1, 2, 3]}
