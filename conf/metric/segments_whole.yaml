segments_whole:
  _target_: rai_tracker.metrics.natural.SegmentsWhole
