# rai-tracker sweep FILE --sensitive COL --preset quick
# Is there any structure, and is it skewed? The cheap algorithms at a few counts.
limits: {max_clusters: 8}
search:
  algorithms: [natural, kmeans, agglomerative, fair_kmeans]
  trials: 15
  finalists: 3
