# rai-tracker sweep FILE --sensitive COL --preset all
# How does every algorithm do on this table?
search:
  algorithms:
    [natural, classes, class_tree, class_centres, kmeans, minibatch_kmeans, kmedoids, agglomerative, birch, dbscan,
     hdbscan, gaussian_mixture, spectral, grid, rules, fair_classes, fair_kmeans, fair_centres, fair_rules,
     fairlets, hst_fairlets, signed, ccbounds]
  trials: 120
