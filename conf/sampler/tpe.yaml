_target_: optuna.samplers.TPESampler
n_startup_trials: 5  # The sweep's first trials already cover the obvious choices.
