"""scikit-learn's agglomerative clustering, with compiled merges of distances that refits share."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import AgglomerativeClustering

from rai_tracker.algorithms.estimators import distances
from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels.merging import merges

_LARGEST_COORDINATE = 1e100
"""Past this, squared distances may overflow."""


class FastAgglomerative(AgglomerativeClustering):
    """`fit_rows` gives the clusters of `fit`, under other numbers."""

    def fit_rows(self, rows: Rows) -> np.ndarray:
        self._validate_params()
        is_usual = self.metric == "euclidean" and self.connectivity is None and self.distance_threshold is None
        if not is_usual or not 1 < (self.n_clusters or 0) < len(rows) or not rows.table.extent < _LARGEST_COORDINATE:
            return self.fit(rows.points).labels_
        made = merges(*rows.pairs(distances.square, self.metric), self.linkage)[: len(rows) - self.n_clusters]
        links = coo_array((np.ones(len(made)), made.T), shape=(len(rows), len(rows)))
        return connected_components(links, directed=False)[1]
