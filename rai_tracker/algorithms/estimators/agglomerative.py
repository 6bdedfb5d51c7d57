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
        distances, members = rows.pairs(pdist)
        starts = members * (2 * num_obs_y(distances) - members - 3) // 2 - 1
        own = np.concatenate([distances.take(start + members[at + 1 :]) for at, start in enumerate(starts)])
        merges = linkage(own, self.linkage)
        merges[:, 2] = np.arange(len(merges))  # So that a cut can fall between merges of equal height.
        return fcluster(merges, len(merges) - self.n_clusters, "distance")
