"""k-medoids: clusters around actual rows."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import kmedoids
import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rai_tracker.algorithms.estimators import distances
from rai_tracker.algorithms.parameters import Clusterer, Count, check_rows
from rai_tracker.algorithms.rows import Rows


@dataclass(eq=False, repr=False)
class KMedoids(Clusterer):
    """Picks the `n_clusters` rows with the least total distance from every row to its nearest one, by FasterPAM.

    Outliers pull a medoid less than they pull a mean. The fit holds every pairwise distance.
    """

    n_clusters: Count = 8
    _: KW_ONLY
    metric: str = "euclidean"
    max_iter: Count = 100
    random_state: Any = None

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        self.fit_rows(Rows.of(validate_data(self, X, dtype=np.float64, order="C")))
        return self

    def fit_rows(self, rows: Rows) -> np.ndarray:
        self.check_params()
        check_rows(self.n_clusters, len(rows))
        start = check_random_state(self.random_state).choice(len(rows), self.n_clusters, replace=False)
        can_share = self.metric in distances.EXACT_METRICS and self.n_clusters > 1  # One medoid is found without swaps.
        self._swap(rows if can_share else Rows.of(rows.points), start)
        self.cluster_centers_, self.n_features_in_ = rows.take(self.medoid_indices_).points, rows.width
        self.labels_ = self._nearest(rows.points)
        return self.labels_

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self._nearest(validate_data(self, X, dtype=np.float64, order="C", reset=False))

    def _nearest(self, points: np.ndarray) -> np.ndarray:
        return distances.between(points, self.cluster_centers_, self.metric).argmin(axis=1)

    def _swap(self, rows: Rows, start: np.ndarray) -> None:
        matrix, members = rows.pairs(distances.square, self.metric)
        others = np.delete(np.arange(len(matrix)), members)
        # A copy without the other rows would double the memory. So during the fit, such a row is infinitely far as
        # a medoid (its line), and at no distance from any medoid (its column).
        saved, matrix[others], matrix[:, others] = matrix[others], np.inf, 0
        try:
            found = kmedoids.fasterpam(matrix.T, members[start], self.max_iter, n_cpu=1)
        finally:
            matrix[others], matrix[:, others] = saved, saved.T
        self.medoid_indices_ = members.searchsorted(found.medoids)
        self.inertia_, self.n_iter_ = found.loss, found.n_iter
