"""scikit-learn's DBSCAN, in memory that does not grow with the radius."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np
from sklearn.cluster import DBSCAN

from rai_tracker.algorithms.estimators import distances
from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels import density_links

_TILE_ROWS = 256
_TILED_METRICS = (*distances.EXACT_METRICS, "cosine", "chebyshev", "cityblock", "l1", "l2")
_MOST_SHARED_ROWS = 5000
"""Up to this many, refits share a byte for each pair."""


class LeanDBSCAN(DBSCAN):
    """`fit_rows` gives the labels of `fit`, but keeps fewer than `min_samples` neighbours of a row.

    scikit-learn keeps them all, which under a wide radius is every pair. It still does the fit for unusual metrics.
    """

    def fit_rows(self, rows: Rows) -> np.ndarray:
        self._validate_params()
        if self.metric not in _TILED_METRICS or self.metric_params:
            return self.fit(rows.points).labels_
        counts, parents = np.zeros(len(rows), dtype=np.int64), np.arange(len(rows))
        waiting = np.empty((len(rows), min(self.min_samples - 1, len(rows))), dtype=np.int32)
        for tile in self._tiles(rows):
            density_links.link(*tile, counts, waiting, parents)
        core = counts + 1 >= self.min_samples
        firsts = density_links.first_core_rows(core, counts, waiting, parents)
        return np.where(firsts < 0, -1, np.unique(firsts[core]).searchsorted(firsts))

    def _tiles(self, rows: Rows) -> Iterator[tuple[np.ndarray, int, int]]:
        """Which pairs are close, and the row and column of the first."""
        tops = range(0, len(rows), _TILE_ROWS)
        if self.metric in distances.EXACT_METRICS and len(rows) <= _MOST_SHARED_ROWS:
            close, members = rows.pairs(distances.within, self.metric, self.eps)
            for top in tops:
                yield close[members[top : top + _TILE_ROWS]].take(members[top:], axis=1), top, top
        else:
            points = rows.points
            for top, left in combinations_with_replacement(tops, 2):
                tile = distances.between(points[top : top + _TILE_ROWS], points[left : left + _TILE_ROWS], self.metric)
                yield tile <= self.eps, top, left
