davies_bouldin:
  _target_: rai_tracker.metrics.means.DaviesBouldin
  scale: 2.0  # The score is 2 / (1 + exp(value / scale)).
