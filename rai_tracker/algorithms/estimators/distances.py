"""Distances between the rows that an estimator is fitted to."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import pairwise_distances

from rai_tracker.kernels.cross_distances import cross_distances

COMPILED_METRICS = ("euclidean", "manhattan")
_STRIP_ROWS = 256


def between(first: np.ndarray, second: np.ndarray, metric: str) -> np.ndarray:
    if metric in COMPILED_METRICS:
        return cross_distances(first, second, metric == "manhattan")
    return pairwise_distances(first, second, metric=metric)


def square(points: np.ndarray, metric: str) -> np.ndarray:
    distances = np.empty((len(points), len(points)))
    for start, strip in _strips(points, metric):
        distances[start : start + len(strip), start:] = strip
        distances[start:, start : start + len(strip)] = strip.T
    return distances


def condensed(points: np.ndarray, metric: str) -> np.ndarray:
    """The upper triangle by rows, as SciPy's `pdist` gives it."""
    distances, end = np.empty(len(points) * (len(points) - 1) // 2), 0
    for _, strip in _strips(points, metric):
        for later, line in enumerate(strip, start=1):
            start, end = end, end + len(line) - later
            distances[start:end] = line[later:]
    return distances


def _strips(points: np.ndarray, metric: str) -> Iterator[tuple[int, np.ndarray]]:
    for start in range(0, len(points), _STRIP_ROWS):
        yield start, between(points[start : start + _STRIP_ROWS], points[start:], metric)
