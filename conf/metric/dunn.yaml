dunn:
  _target_: rai_tracker.metrics.pairs.Dunn
