rules:
  family: partition
  estimator: {_target_: rai_tracker.algorithms.Rules, n_clusters: 4}
  count: n_clusters
  max_rows: 50000
  rule: tree
  space:
    # A second leaf lets a cluster follow a slanted border, and doubles what there is to read.
    leaves_per_cluster: {choices: [1, 2]}
