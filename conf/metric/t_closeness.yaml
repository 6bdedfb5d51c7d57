t_closeness:
  _target_: rai_tracker.metrics.anonymity.TCloseness
