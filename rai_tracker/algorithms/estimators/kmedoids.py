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
        points = validate_data(self, X, dtype=np.float64, order="C")
        check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        if len(points) < self.n_clusters:
            raise ValueError(f"n_samples={len(points)} should be >= n_clusters={self.n_clusters}.")
        start = check_random_state(self.random_state).choice(len(points), self.n_clusters, replace=False)
        # The matrix is symmetric, and FasterPAM reads it by columns.
        result = kmedoids.fasterpam(distances.square(points, self.metric).T, start, self.max_iter, n_cpu=1)
        self.medoid_indices_ = result.medoids.astype(np.intp)
        self.cluster_centers_ = points[self.medoid_indices_]
        self.inertia_ = float(result.loss)
        self.n_iter_ = result.n_iter
        self.labels_ = self.predict(X)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        points = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        return distances.between(self.cluster_centers_, points, self.metric).argmin(axis=0)
