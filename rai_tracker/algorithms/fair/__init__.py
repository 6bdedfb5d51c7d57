"""Estimators that take `sensitive_features` and spread the groups over the clusters."""
