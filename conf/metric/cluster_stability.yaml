cluster_stability:
  _target_: rai_tracker.metrics.stability.ClusterStability
  samples: 20
  max_rows: 5000  # Of each sample.
