fair_centres:
  family: partition
  estimator: {_target_: rai_tracker.algorithms.FairCentres, n_clusters: 3, weight: 2.0}
  count: n_clusters
  groups: any
  rule: centres
  space:
    # Under 1, the fitted rows look fair and new ones often are not. Past 4, only the clusters get worse.
    weight: {choices: [1.0, 2.0, 4.0]}
  first_trials: {params: {weight: 2.0}, max_clusters: 8, most: 4}
