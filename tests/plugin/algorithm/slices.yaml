slices:
  estimator: {_target_: house_rules.Slices}
  space:
    axis: {low: 0, high: 2}
