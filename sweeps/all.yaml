# rai-tracker sweep FILE --sensitive COL --preset all
# How does every algorithm do on this table?
search:
  algorithms:
    [natural, kmeans, minibatch_kmeans, kmedoids, agglomerative, birch, dbscan, hdbscan, gaussian_mixture, spectral, grid,
     rules, fair_kmeans, fair_centres, fair_rules, fairlets, hst_fairlets, signed, ccbounds]
  trials: 120
