k_anonymity:
  _target_: rai_tracker.metrics.anonymity.KAnonymity
  enough_rows: 20  # A smallest cluster of this size scores 1.
