# `rai-tracker config` prints every setting, and `config --init DIR` writes them here with what each is for.
# Each file in algorithm/ and metric/ is loaded as algorithm.NAME or metric.NAME.
# The scoring is `robust`, or `standard` under --as-is. To fix it, add `- scoring: NAME` to this list.
defaults:
  - objective: rai
  - sampler: tpe
  - _self_

search:
  algorithms:
    [natural, kmeans, kmedoids, agglomerative, gaussian_mixture, dbscan, hdbscan, rules, fair_kmeans, fair_centres,
     fair_rules]
