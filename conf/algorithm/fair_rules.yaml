fair_rules:
  family: partition
  estimator: {_target_: rai_tracker.algorithms.FairRules, n_clusters: 3, impact: 0.92}
  count: n_clusters
  groups: any
  max_rows: 50000
  rule: tree
  space:
    # New rows fall up to 0.1 short of the floor, so a lower one would not keep them at four fifths. A higher one
    # leaves few splits, and the clusters get much looser.
    impact: {choices: [0.9, 0.92]}
    leaves_per_cluster: {choices: [1, 2]}
  first_trials: {params: {impact: 0.92, leaves_per_cluster: 1}, max_clusters: 8, most: 2}
