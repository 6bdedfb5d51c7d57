l_diversity:
  _target_: rai_tracker.metrics.anonymity.LDiversity
