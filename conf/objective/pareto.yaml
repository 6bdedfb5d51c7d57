# Every trade-off between these aspects or scores. The winner is the front's highest rai.
name: pareto
aspects: [fairness, privacy, security, explainability]
