natural_fairness:
  _target_: rai_tracker.metrics.pairs.NaturalFairness
