# rai-tracker sweep FILE --sensitive COL --preset quick
# Is there any structure, and is it skewed? The cheap algorithms at a few counts.
limits: {max_clusters: 8}
search:
  algorithms: [natural, classes, class_tree, kmeans, fair_classes, agglomerative, fair_kmeans]
  trials: 15
  finalists: 3
