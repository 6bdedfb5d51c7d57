"""The local store, whose records are the truth that Optuna and MLflow mirror."""
