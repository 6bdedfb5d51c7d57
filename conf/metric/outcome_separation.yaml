outcome_separation:
  _target_: rai_tracker.metrics.outcomes.OutcomeSeparation
