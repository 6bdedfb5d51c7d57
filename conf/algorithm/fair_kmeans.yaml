fair_kmeans:
  family: partition
  estimator: {_target_: rai_tracker.algorithms.fair.fair_kmeans.FairKMeans, n_clusters: 3, balance: 0.9}
  count: n_clusters
  groups: any
  rule: group_offsets
  space:
    # The four-fifths rule takes about 0.9 with two groups of like size, and a little more with uneven ones.
    balance: {low: 0.5, high: 1.0, step: 0.01}
  first_trials: {params: {balance: 0.9}, max_clusters: 8, most: 4}
