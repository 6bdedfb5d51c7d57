disparate_impact:
  _target_: rai_tracker.metrics.groups.DisparateImpact
