"""scikit-learn's DBSCAN, in memory that does not grow with the radius."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.cluster import DBSCAN
from sklearn.utils.validation import validate_data

from rai_tracker.algorithms.estimators import distances
from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels import density_links

_TILE_ROWS = 256
_TILED_METRICS = (*distances.COMPILED_METRICS, "cosine", "chebyshev", "cityblock", "l1", "l2")
_MOST_SHARED_ROWS = 5000
"""Up to this many, refits share a byte for each pair."""
_Tiles = Iterator[tuple[np.ndarray, int, int]]
"""Which pairs are close, and the row and column of the first."""


class LeanDBSCAN(DBSCAN):
    """`DBSCAN` with the same parameters and labels, which keeps fewer than `min_samples` neighbours of a row.

    scikit-learn keeps them all, which under a wide radius is every pair. It still does the fit for weights, sparse
    input and unusual metrics.
    """

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        self._validate_params()
        if not self._is_usual or sample_weight is not None or issparse(X):
            return super().fit(X, y, sample_weight)
        points = validate_data(self, X, dtype=np.float64, order="C")
        return self._fit_tiles(Rows.of(points), self._measured_tiles(points))

    def fit_rows(self, rows: Rows) -> np.ndarray:
        self._validate_params()
        # Only the compiled distances are the same whichever rows are measured together.
        if not self._is_usual or self.metric not in distances.COMPILED_METRICS or len(rows) > _MOST_SHARED_ROWS:
            return self.fit(rows.points).labels_
        close, members = rows.pairs(distances.within, self.metric, self.eps)
        tops = range(0, len(rows), _TILE_ROWS)
        strips = ((close[members[top : top + _TILE_ROWS]].take(members[top:], axis=1), top, top) for top in tops)
        return self._fit_tiles(rows, strips).labels_

    @property
    def _is_usual(self) -> bool:
        return self.metric in _TILED_METRICS and not self.metric_params

    def _measured_tiles(self, points: np.ndarray) -> _Tiles:
        for top, left in combinations_with_replacement(range(0, len(points), _TILE_ROWS), 2):
            tile = distances.between(points[top : top + _TILE_ROWS], points[left : left + _TILE_ROWS], self.metric)
            yield tile <= self.eps, top, left

    def _fit_tiles(self, rows: Rows, tiles: _Tiles) -> Self:
        counts, parents = np.zeros(len(rows), dtype=np.int64), np.arange(len(rows))
        waiting = np.empty((len(rows), min(self.min_samples - 1, len(rows))), dtype=np.int32)
        for tile in tiles:
            density_links.link(*tile, counts, waiting, parents)
        core = counts + 1 >= self.min_samples
        firsts = density_links.first_core_rows(core, counts, waiting, parents)
        self.labels_ = np.where(firsts < 0, -1, np.unique(firsts[core]).searchsorted(firsts))
        self.core_sample_indices_ = np.flatnonzero(core)
        self.components_, self.n_features_in_ = rows.take(core).points, rows.width
        return self
