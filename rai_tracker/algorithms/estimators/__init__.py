"""Estimators that scikit-learn lacks, and faster forms of some that it has."""
