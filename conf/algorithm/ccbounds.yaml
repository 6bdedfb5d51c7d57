ccbounds:
  # A high repulsion gives nearly every row a cluster, in quadratic time; max_pivots ends that early.
  estimator: {_target_: rai_tracker.algorithms.fair.ccbounds.CCBounds, repulsion: 1.0, max_pivots: 100}
  groups: any
  input: table
  space:
    # The factor on w-. On real tables, under 0.9 one cluster takes nearly every row, and past 1.8 they fall to pieces.
    repulsion: {low: 0.9, high: 1.8, step: 0.01}
    # Pivot's last clusters hold a few rows each, which the limits would always reject.
    min_share: {low: 0.02, high: 0.1, step: 0.01}
