# Every combination, the algorithms taking turns. Optuna's own grid cannot give each algorithm its own parameters.
grid_points: 5  # Per range. Cluster counts and choices are tried in full.
