individual_consistency:
  _target_: rai_tracker.metrics.pairs.IndividualConsistency
  closest_share: 0.03  # Another value costs a second pass over the pairs.
