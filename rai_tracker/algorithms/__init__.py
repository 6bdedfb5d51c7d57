"""Clustering algorithms: their search spaces, their fits, and the estimators that scikit-learn lacks."""
