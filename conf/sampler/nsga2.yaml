_target_: optuna.samplers.NSGAIISampler
population_size: 16  # Optuna's 50 would leave a sweep of 60 trials with one generation.
