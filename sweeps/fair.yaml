# rai-tracker sweep FILE --sensitive COL --preset fair
# Which is the best clustering that treats the groups alike? The plain ones are there in case they already do.
limits:
  at_least: {disparate_impact: 0.8}
search:
  algorithms:
    [natural, classes, kmeans, fair_classes, fair_kmeans, fair_centres, fair_rules,
     fairlets, hst_fairlets, signed, ccbounds]
