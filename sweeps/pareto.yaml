# rai-tracker sweep FILE --sensitive COL --preset pareto
# What does more of one aspect cost in the others?
objective: pareto
search: {trials: 100}
