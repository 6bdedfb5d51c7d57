# @package _global_
# Reproduces the publication's tables. Easy to game, so use it to check figures rather than to choose a model.
defaults:
  - standard
  - _self_

scoring:
  name: thesis
  encoding: thesis
  cluster_on_sensitive: true
  min_group_rows: 1
  sample_rows: null

metric:
  inertia: {partition_only: true}
  differential_privacy_loss: {partition_only: true}
  representation_disparity: {over: all_columns}
  sensitivity_analysis: {refits: null}
  tree_explainability: {rule: thesis, random_state: 0}
