balance:
  _target_: rai_tracker.metrics.groups.Balance
