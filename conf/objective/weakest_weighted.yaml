# Between rai and min_aspect: the mean, with the weakest aspect counted several times.
name: weakest_weighted
aspects: [fairness, privacy, security, explainability]
weakest_weight: 3
