fair_classes:
  family: partition
  estimator: {_target_: rai_tracker.algorithms.classes.imitations.ClassCentres, n_clusters: 3, weight: 2.0}
  count: n_clusters
  input: typed
  groups: any
  # The rates of fewer rows would not carry over to new people.
  max_rows: 10000
  rule: centres
  space:
    covariance: {choices: [independent, shared]}
    weight: {choices: [0.25, 0.5, 1.0, 2.0, 4.0]}
  first_trials: {params: {weight: 1.0}, max_clusters: 8, most: 1}
