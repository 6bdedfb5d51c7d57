segments_kept:
  _target_: rai_tracker.metrics.natural.SegmentsKept
