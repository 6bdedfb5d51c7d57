# rai-tracker sweep FILE --sensitive COL --preset thorough
# What is the best that ordinary algorithms can do, given time?
search:
  algorithms:
    [natural, classes, class_tree, class_centres, kmeans, minibatch_kmeans, kmedoids, agglomerative, birch,
     gaussian_mixture, spectral, dbscan, hdbscan, rules, fair_classes, fair_kmeans, fair_centres, fair_rules]
  trials: 300
  opening_trials: 4
  finalists: 8
  finalist_seeds: 10
