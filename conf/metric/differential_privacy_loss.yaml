differential_privacy_loss:
  _target_: rai_tracker.metrics.means.DifferentialPrivacyLoss
  partition_only: false  # true: only when every model is of the k-means or k-medoids family.
  epsilon: 10.0  # Lower means more noise.
  draws: 20
