information:
  _target_: rai_tracker.metrics.information.Information
