"""scikit-learn's agglomerative clustering, on compiled distances."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import AgglomerativeClustering
from sklearn.utils.validation import validate_data

from rai_tracker.algorithms.estimators import distances


class FastAgglomerative(AgglomerativeClustering):
    """`AgglomerativeClustering` with the same parameters and clusters. In wide tables most of its time is distances."""

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        self._validate_params()
        unusual = (self.connectivity, self.distance_threshold, self.memory)
        if self.metric != "euclidean" or self.n_clusters is None or any(value is not None for value in unusual):
            return super().fit(X)
        points = validate_data(self, X, dtype=np.float64, order="C", ensure_min_samples=2)
        if self.n_clusters > len(points):
            return super().fit(X)
        merges = linkage(distances.condensed(points, self.metric), self.linkage)
        self.children_ = merges[:, :2].astype(np.intp)
        self.n_clusters_, self.n_leaves_, self.n_connected_components_ = self.n_clusters, len(points), 1
        if self.compute_distances:
            self.distances_ = merges[:, 2]
        self.labels_ = _cut(self.children_, self.n_clusters)
        return self


def _cut(children: np.ndarray, count: int) -> np.ndarray:
    """The clusters that stand before the last `count - 1` merges."""
    rows = len(children) + 1
    tops = np.arange(2 * rows - count)
    for merge in reversed(range(rows - count)):
        tops[children[merge]] = tops[rows + merge]
    return np.unique(tops[:rows], return_inverse=True)[1]
