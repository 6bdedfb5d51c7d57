fairlets:
  estimator: {_target_: rai_tracker.algorithms.fair.fairlets.Fairlets, n_clusters: 3}
  count: n_clusters
  groups: two
  space:
    decomposition: {choices: [matching, plain]}
    # Which ratios are possible depends on the data, so the search moves the size that the ratio is derived from.
    fairlet_size: {low: 3, high: 15}
