"""scikit-learn's agglomerative clustering, from distances that refits share."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import num_obs_y, pdist
from sklearn.cluster import AgglomerativeClustering

from rai_tracker.algorithms.rows import Rows

_MOST_SHARED_ROWS = 5000
"""Sharing takes half as much memory again."""


class FastAgglomerative(AgglomerativeClustering):
    """`fit_rows` gives the clusters of `fit`, under other numbers."""

    def fit_rows(self, rows: Rows) -> np.ndarray:
        self._validate_params()
        is_usual = self.metric == "euclidean" and self.connectivity is None and self.distance_threshold is None
        if not is_usual or not 1 < (self.n_clusters or 0) < len(rows) <= _MOST_SHARED_ROWS:
            return self.fit(rows.points).labels_
        merges = linkage(_among(*rows.pairs(pdist)), self.linkage)
        merges[:, 2] = np.arange(len(merges))  # So that a cut can fall between merges of equal height.
        return fcluster(merges, len(merges) - self.n_clusters, "distance")


def _among(distances: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The condensed distances between some of the rows."""
    starts = members * (2 * num_obs_y(distances) - members - 3) // 2 - 1
    own, end = np.empty(len(members) * (len(members) - 1) // 2), 0
    for after, start in enumerate(starts, 1):
        later = members[after:]
        own[end : end + len(later)], end = distances.take(start + later), end + len(later)
    return own
