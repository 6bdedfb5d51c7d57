classes:
  family: distribution
  estimator: {_target_: rai_tracker.algorithms.LatentClasses, n_clusters: 3}
  count: n_clusters
  input: typed
  # As many as the reference is found on, so that the first trial is the reference itself.
  max_rows: 3000
  rule: classes
  space:
    covariance: {choices: [independent, shared, own]}
    # Fewer columns make a rule that is easier to read, and a larger prior one that moves less with each person.
    coverage: {low: 0.7, high: 1.0, step: 0.02}
    prior: {choices: [1.0, 3.0, 10.0]}
  first_trials: {params: {covariance: independent, coverage: 1.0, prior: 1.0}, max_clusters: 8, most: 4}
