spectral:
  family: graph
  # A graph of nearest neighbours needs no length scale, unlike the RBF kernel.
  estimator:
    _target_: sklearn.cluster.SpectralClustering
    n_clusters: 4
    affinity: nearest_neighbors
    n_neighbors: 10
    assign_labels: cluster_qr
  count: n_clusters
  max_rows: 2000
  # The eigensolver factorises the graph, which fills it in.
  pair_bytes: 16
  space:
    n_neighbors: {low: 5, high: 30, log: true}
    assign_labels: {choices: [cluster_qr, kmeans]}
