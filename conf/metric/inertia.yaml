inertia:
  _target_: rai_tracker.metrics.means.Inertia
  partition_only: false  # true: only when every model is of the k-means or k-medoids family.
