signed:
  # As published, every outlying fairlet is a cluster of its own, which the limits would always reject.
  estimator: {_target_: rai_tracker.algorithms.fair.signed.Signed, positive_share: 0.25, min_share: 0.03}
  groups: two
  space:
    # Past 0.6, one cluster takes nearly every row.
    positive_share: {low: 0.05, high: 0.6, step: 0.01}
    fairlet_size: {low: 2, high: 9}
