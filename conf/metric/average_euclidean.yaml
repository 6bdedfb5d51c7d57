average_euclidean:
  _target_: rai_tracker.metrics.groups.AverageEuclidean
