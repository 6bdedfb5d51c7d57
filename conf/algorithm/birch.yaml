birch:
  family: hierarchical
  estimator: {_target_: sklearn.cluster.Birch, n_clusters: 4, threshold: 0.5, branching_factor: 50}
  count: n_clusters
  # A small threshold leaves about one subcluster per row, and merging those is quadratic.
  max_rows: 5000
  pair_bytes: 8
  space:
    # A subcluster's radius. In wide tables, much more than the gap between neighbours swallows every row.
    threshold: {low: 0.02, high: 0.7, unit: neighbour_quantile, neighbours: 3, default: 0.2}
    branching_factor: {choices: [25, 50, 100]}
