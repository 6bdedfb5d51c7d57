demographic_parity:
  _target_: rai_tracker.metrics.groups.DemographicParity
