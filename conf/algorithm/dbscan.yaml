dbscan:
  family: density
  estimator: {_target_: rai_tracker.algorithms.estimators.dbscan.LeanDBSCAN, eps: 0.5, min_samples: 5}
  # For time alone: memory is linear in the rows, whatever the radius.
  max_rows: 4000
  space:
    min_samples: {low: 3, high: 50, log: true}
    # A good radius depends on the data, so the range is the share of rows that the radius makes core rows.
    eps: {low: 0.3, high: 0.995, unit: neighbour_quantile, neighbours: min_samples, default: 0.9}
