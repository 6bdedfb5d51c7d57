# rai-tracker sweep FILE --sensitive COL --preset fair
# Which is the best clustering that treats the groups alike? k-means is there in case it already does.
limits:
  at_least: {disparate_impact: 0.8}
search:
  algorithms: [natural, kmeans, fair_kmeans, fair_centres, fair_rules, fairlets, hst_fairlets, signed, ccbounds]
