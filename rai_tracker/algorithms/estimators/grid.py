"""Grid clustering: dense cells, joined where they touch."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.decomposition import PCA
from sklearn.utils.validation import validate_data

from rai_tracker.algorithms.parameters import Clusterer, Count, CountOrNone, Share

_OUTLYING_SHARE = 0.005


@dataclass(eq=False, repr=False)
class GridClustering(Clusterer):
    """Cuts the space into equal cubes. Dense cells that touch form a cluster; rows in other cells are noise (-1).

    `bins` cells span the longest axis, outliers aside. The fullest cells that together hold the share `coverage`
    of the rows are dense, and so is any cell as full as one of them. A table with more than `max_axes` columns is
    cut along that many principal components; None keeps every column. Only occupied cells are ever stored.
    """

    bins: Count = 12
    _: KW_ONLY
    coverage: Share = 0.9
    max_axes: CountOrNone = 2

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        points = validate_data(self, X, dtype=np.float64)
        self.check_params()
        if self.max_axes is not None and self.max_axes < min(points.shape):
            points = PCA(self.max_axes, svd_solver="covariance_eigh").fit_transform(points)
        cells, cell_of_row, counts = np.unique(self._cells(points), axis=0, return_inverse=True, return_counts=True)
        fullest_first = np.sort(counts)[::-1]
        dense = counts >= fullest_first[np.searchsorted(fullest_first.cumsum(), self.coverage * len(points))]
        cell_labels = np.full(len(cells), -1, dtype=np.intp)
        cell_labels[dense] = _touching_groups(cells[dense])
        self.labels_ = cell_labels[cell_of_row]
        return self

    def _cells(self, points: np.ndarray) -> np.ndarray:
        low, high = np.quantile(points, [_OUTLYING_SHARE, 1 - _OUTLYING_SHARE], axis=0)
        span = (high - low).max() or np.ptp(points, axis=0).max() or 1.0
        return np.floor((points - low) * (self.bins / span))


def _touching_groups(cells: np.ndarray) -> np.ndarray:
    """Cells touch at a face, an edge or a corner. A tree finds those pairs without visiting 3^d neighbours."""
    first, second = KDTree(cells).query_pairs(1, p=np.inf, output_type="ndarray").T
    graph = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(len(cells), len(cells)))
    return connected_components(graph, directed=False)[1]
