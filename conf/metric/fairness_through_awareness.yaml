fairness_through_awareness:
  _target_: rai_tracker.metrics.awareness.FairnessThroughAwareness
  neighbours: 10
