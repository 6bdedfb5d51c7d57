tree_explainability:
  _target_: rai_tracker.metrics.tree.TreeExplainability
  rule: standard  # or thesis
  random_state: null  # null means the metric seed.
  test_share: 0.2
  target_accuracy: 0.95
  leaves: 64  # The standard rule tries up to this many, or leaves_per_cluster times k if that is more.
  leaves_per_cluster: 3
  thesis_leaves: 999
  max_classes: 100  # Smaller clusters past this count are learned as one, which bounds time and memory.
  depth_scale: 32.0  # Each size term is exp(-excess² / scale).
  leaves_scale: 800.0
  features_scale: 18.0
  path_scale: 18.0
