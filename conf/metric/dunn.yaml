dunn:
  _target_: rai_tracker.metrics.dunn.Dunn
