natural:
  # The segments that the test for gaps found. A sweep makes them its first trial, and has nothing to search here.
  family: natural
  estimator: {_target_: rai_tracker.algorithms.natural.estimator.NaturalSegments}
  columns: numbers
  rule: mixture
  first_trials: {}
