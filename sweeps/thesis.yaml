# rai-tracker sweep FILE --preset thesis
# What wins under the published scoring, among the kinds of algorithm that the thesis tried?
scoring: thesis
search:
  algorithms: [kmeans, agglomerative, dbscan, gaussian_mixture]
