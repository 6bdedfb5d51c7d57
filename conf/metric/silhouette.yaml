silhouette:
  _target_: rai_tracker.metrics.pairs.Silhouette
  score_at_zero: 0.2  # The score is linear from -1 up to 0, and from 0 up to 1.
