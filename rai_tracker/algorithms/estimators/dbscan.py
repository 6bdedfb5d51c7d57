"""scikit-learn's DBSCAN, in memory that does not grow with the radius."""

from collections.abc import Callable

import numpy as np
from sklearn.cluster import DBSCAN

from rai_tracker.algorithms.estimators import distances
from rai_tracker.algorithms.rows import Rows

_STRIP_ROWS = 48
_USUAL_METRICS = (*distances.EXACT_METRICS, "cosine", "chebyshev", "cityblock", "l1", "l2")
_MOST_SHARED_ROWS = 5000
"""Up to this many, refits share a byte for each pair."""


class LeanDBSCAN(DBSCAN):
    """`fit_rows` gives the labels of `fit`, but measures neighbours as it needs them.

    scikit-learn keeps them all, which under a wide radius is every pair. It still does the fit for unusual metrics.
    """

    def fit_rows(self, rows: Rows) -> np.ndarray:
        self._validate_params()
        if self.metric not in _USUAL_METRICS or self.metric_params:
            return self.fit(rows.points).labels_
        are_close, labels = self._closeness(rows), np.full(len(rows), -1)
        neighbours, places = np.zeros(len(rows), dtype=np.int64), np.arange(len(rows))
        for top in range(0, len(rows), _STRIP_ROWS):
            strip = are_close(places[top : top + _STRIP_ROWS], places[top:])
            neighbours[top : top + _STRIP_ROWS] += strip.sum(axis=1)
            neighbours[top + _STRIP_ROWS :] += strip[:, _STRIP_ROWS:].sum(axis=0)
        is_core = neighbours >= self.min_samples
        for cluster, first in enumerate(row for row in np.flatnonzero(is_core) if labels[row] < 0):
            labels[first], waiting = cluster, np.array([first])
            while len(waiting) and len(free := np.flatnonzero(labels < 0)):
                reached = free[are_close(waiting[:_STRIP_ROWS], free).any(axis=0)]
                labels[reached], waiting = cluster, np.concatenate([waiting[_STRIP_ROWS:], reached[is_core[reached]]])
        return labels

    def _closeness(self, rows: Rows) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """Tells for two lists of rows which pairs lie within the radius."""
        if self.metric in distances.EXACT_METRICS and len(rows) <= _MOST_SHARED_ROWS:
            close, members = rows.pairs(distances.within, self.metric, self.eps)
            return lambda first, second: close[members[first]].take(members[second], axis=1)
        points = rows.points
        return lambda first, second: distances.between(points[first], points[second], self.metric) <= self.eps
