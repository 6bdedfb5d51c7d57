"""Fit, measure, examine, build the model: pure functions of a job, which `sweep` and `evaluate` both call."""
