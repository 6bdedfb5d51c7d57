representation_disparity:
  _target_: rai_tracker.metrics.groups.RepresentationDisparity
  over: sensitive  # or all_columns
