# @package _global_
# Safe to optimise and to compare. docs/method.md says where and why it departs from the thesis.
scoring:
  name: standard
  encoding: standard
  distance: euclidean  # or manhattan, cosine, gower
  cluster_on_sensitive: false
  max_categories: 30  # Rarer ones are pooled.
  min_group_rows: 30  # Three rows of one group would otherwise decide every worst case.
  max_group_values: 10  # A sensitive number with more values is cut at its quartiles.
  noise: cluster  # or singletons
  sample_rows: 20000  # For pair metrics, trees and refits; null means all rows.
  # Each aspect is a weighted mean of metrics, or of the aspects above it.
  weights:
    performance: {inertia: 2, silhouette: 1, davies_bouldin: 1}
    group_fairness: {representation_disparity: 1}
    individual_fairness: {individual_consistency: 1, natural_fairness: 1}
    fairness: {performance: 1, group_fairness: 1, individual_fairness: 1}
    privacy: {differential_privacy_loss: 2, sensitivity_analysis: 1}
    security: {differential_privacy_loss: 1, sensitivity_analysis: 1, silhouette: 2, davies_bouldin: 2}
    explainability: {silhouette: 1, davies_bouldin: 1, tree_explainability: 4}
    rai: {fairness: 1, privacy: 1, security: 1, explainability: 1}
