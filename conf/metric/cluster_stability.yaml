cluster_stability:
  _target_: rai_tracker.metrics.stability.ClusterStability
