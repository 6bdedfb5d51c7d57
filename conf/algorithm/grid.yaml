grid:
  family: grid
  estimator: {_target_: rai_tracker.algorithms.estimators.grid.GridClustering, bins: 12, coverage: 0.9, max_axes: 2}
  space:
    bins: {low: 4, high: 40, log: true}
    # The share of rows in dense cells. The rest is noise, of which the default limits allow a fifth.
    coverage: {low: 0.8, high: 1.0, step: 0.02}
    # With more axes than these, nearly every row has a cell to itself.
    max_axes: {low: 1, high: 4}
