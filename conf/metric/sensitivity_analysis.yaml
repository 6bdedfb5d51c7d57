sensitivity_analysis:
  _target_: rai_tracker.metrics.sensitivity.SensitivityAnalysis
  refits: 12  # null means one per omitted row.
  omitted_share: 0.05
  max_omitted: 10000
  omitted_per_pick: 3  # One from a cluster, the others from the whole table.
