agglomerative:
  family: hierarchical
  estimator: {_target_: sklearn.cluster.AgglomerativeClustering, n_clusters: 4, linkage: ward}
  count: n_clusters
  max_rows: 3000
  pair_bytes: 8
  space:
    # The metric is not searched, as Ward's linkage exists for Euclidean distance only.
    linkage: {choices: [ward, complete, average, single]}
