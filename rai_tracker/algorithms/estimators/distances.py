"""Distances between the rows that an estimator is fitted to."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

EXACT_METRICS = {"euclidean": "euclidean", "manhattan": "cityblock"}
"""With SciPy's names. These come out the same whichever rows are measured together, so refits can share them."""
_STRIP_ROWS = 256


def between(first: np.ndarray, second: np.ndarray, metric: str) -> np.ndarray:
    if metric in EXACT_METRICS:
        return cdist(first, second, EXACT_METRICS[metric])
    return pairwise_distances(first, second, metric=metric)


def square(points: np.ndarray, metric: str) -> np.ndarray:
    return _symmetric(points, metric, np.asarray, np.float64)


def within(points: np.ndarray, metric: str, radius: float) -> np.ndarray:
    return _symmetric(points, metric, lambda distances: distances <= radius, np.bool_)


def _symmetric(points: np.ndarray, metric: str, convert: Callable[[np.ndarray], np.ndarray], kind: type) -> np.ndarray:
    matrix: np.ndarray = np.empty((len(points), len(points)), kind)
    for start in range(0, len(points), _STRIP_ROWS):
        strip = convert(between(points[start : start + _STRIP_ROWS], points[start:], metric))
        matrix[start : start + len(strip), start:] = strip
        matrix[start:, start : start + len(strip)] = strip.T
    return matrix
