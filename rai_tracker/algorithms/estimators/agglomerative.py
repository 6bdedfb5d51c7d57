"""scikit-learn's agglomerative clustering, with compiled distances and merges."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.cluster import AgglomerativeClustering
from sklearn.utils.validation import validate_data

from rai_tracker.algorithms.estimators import distances
from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels.merging import merges

_LARGEST_COORDINATE = 1e100
"""Past this, squared distances may overflow."""


class FastAgglomerative(AgglomerativeClustering):
    """`AgglomerativeClustering` with the same parameters and clusters."""

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        self._validate_params()
        if self._is_usual:
            points = validate_data(self, X, dtype=np.float64, order="C", ensure_min_samples=2)
            if self._fit_compiled(Rows.of(points)):
                return self
        return super().fit(X)

    def fit_rows(self, rows: Rows) -> np.ndarray:
        self._validate_params()
        return (self if self._is_usual and self._fit_compiled(rows) else super().fit(rows.points)).labels_

    @property
    def _is_usual(self) -> bool:
        unusual = (self.connectivity, self.distance_threshold, self.memory)
        return self.metric == "euclidean" and self.n_clusters is not None and all(value is None for value in unusual)

    def _fit_compiled(self, rows: Rows) -> bool:
        if len(rows) < max(2, self.n_clusters) or not rows.table.extent < _LARGEST_COORDINATE:
            return False
        self.children_, heights = merges(*rows.pairs(distances.square, self.metric), self.linkage)
        self.n_clusters_, self.n_leaves_, self.n_connected_components_ = self.n_clusters, len(rows), 1
        if self.compute_distances:
            self.distances_ = heights
        self.labels_, self.n_features_in_ = _cut(self.children_, self.n_clusters), rows.width
        return True


def _cut(children: np.ndarray, count: int) -> np.ndarray:
    """The clusters that stand before the last `count - 1` merges."""
    rows = len(children) + 1
    tops = np.arange(2 * rows - count)
    tops[children[: rows - count]] = tops[rows:, None]
    while not np.array_equal(higher := tops[tops], tops):
        tops = higher
    return np.unique(tops[:rows], return_inverse=True)[1]
