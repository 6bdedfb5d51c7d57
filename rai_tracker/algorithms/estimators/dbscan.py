"""scikit-learn's DBSCAN, in memory that does not grow with the radius."""

from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.cluster import DBSCAN
from sklearn.utils.validation import validate_data

from rai_tracker.algorithms.estimators import distances
from rai_tracker.kernels import density_links

_TILE_ROWS = 256
_TILED_METRICS = (*distances.COMPILED_METRICS, "cosine", "chebyshev", "cityblock", "l1", "l2")


class LeanDBSCAN(DBSCAN):
    """`DBSCAN` with the same parameters and labels, which keeps fewer than `min_samples` neighbours of a row.

    scikit-learn keeps them all, which under a wide radius is every pair. It still does the fit for weights, sparse
    input and unusual metrics.
    """

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        self._validate_params()
        if self.metric not in _TILED_METRICS or self.metric_params or sample_weight is not None or issparse(X):
            return super().fit(X, y, sample_weight)
        points = validate_data(self, X, dtype=np.float64, order="C")
        rows = len(points)
        counts, parents = np.zeros(rows, dtype=np.int64), np.arange(rows)
        waiting = np.empty((rows, min(self.min_samples - 1, rows)), dtype=np.int32)
        for top, left in combinations_with_replacement(range(0, rows, _TILE_ROWS), 2):
            tile = distances.between(points[top : top + _TILE_ROWS], points[left : left + _TILE_ROWS], self.metric)
            density_links.link(tile <= self.eps, top, left, counts, waiting, parents)
        core = counts + 1 >= self.min_samples
        firsts = density_links.first_core_rows(core, counts, waiting, parents)
        self.labels_ = np.where(firsts < 0, -1, np.unique(firsts[core]).searchsorted(firsts))
        self.core_sample_indices_ = np.flatnonzero(core)
        self.components_ = points[core]
        return self
