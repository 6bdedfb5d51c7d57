# `rai-tracker config` prints every setting, and `config --init DIR` writes them here with what each is for.
# Each file in algorithm/ and metric/ is loaded as algorithm.NAME or metric.NAME.
# The scoring is `robust`, or `standard` under --as-is. To fix it, add `- scoring: NAME` to this list.
defaults:
  - objective: rai
  - sampler: tpe
  - _self_

search:
  algorithms:
    [natural, classes, class_tree, class_centres, kmeans, rules, gaussian_mixture, fair_classes, fair_centres, fair_rules,
     kmedoids, agglomerative, dbscan, hdbscan, fair_kmeans]
