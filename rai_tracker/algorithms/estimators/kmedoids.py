"""k-medoids: clusters around actual rows."""

from numbers import Integral
from typing import Any, Self

import kmedoids
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from rai_tracker.algorithms.estimators import distances
from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels.medoid_swaps import swapped_medoids

_CACHED_ROWS = 512


class KMedoids(ClusterMixin, BaseEstimator):
    """Picks the `n_clusters` rows with the least total distance from every row to its nearest one, by FasterPAM.

    Outliers pull a medoid less than they pull a mean. The fit holds every pairwise distance.
    """

    def __init__(
        self, n_clusters: int = 8, *, metric: str = "euclidean", max_iter: int = 100, random_state: Any = None
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        self.fit_rows(Rows.of(validate_data(self, X, dtype=np.float64, order="C")))
        return self

    def fit_rows(self, rows: Rows) -> np.ndarray:
        check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        if len(rows) < self.n_clusters:
            raise ValueError(f"n_samples={len(rows)} should be >= n_clusters={self.n_clusters}.")
        start = check_random_state(self.random_state).choice(len(rows), self.n_clusters, replace=False)
        self.medoid_indices_, self.inertia_, self.n_iter_ = self._medoids(rows, start)
        self.cluster_centers_, self.n_features_in_ = rows.take(self.medoid_indices_).points, rows.width
        self.labels_ = self.predict_rows(rows)
        return self.labels_

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.predict_rows(Rows.of(validate_data(self, X, dtype=np.float64, order="C", reset=False)))

    def predict_rows(self, rows: Rows) -> np.ndarray:
        parts = (distances.between(self.cluster_centers_, b.points, self.metric) for b in rows.blocks(_CACHED_ROWS))
        return np.concatenate([part.argmin(axis=0) for part in parts])

    def _medoids(self, rows: Rows, start: np.ndarray) -> tuple[np.ndarray, float, int]:
        """The `kmedoids` package does the swaps where rounding would decide one."""
        if self.metric in distances.COMPILED_METRICS:
            matrix, members = rows.pairs(distances.square, self.metric)
            if len(start) > 1 and (found := swapped_medoids(matrix, members, start, self.max_iter)):
                return found
            matrix = matrix if len(members) == len(matrix) else matrix[np.ix_(members, members)]
        else:
            matrix = distances.square(rows.points, self.metric)
        # The matrix is symmetric, and FasterPAM reads it by columns.
        result = kmedoids.fasterpam(matrix.T, start, self.max_iter, n_cpu=1)
        return result.medoids.astype(np.intp), float(result.loss), result.n_iter
