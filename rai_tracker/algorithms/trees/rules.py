"""A clustering that is a small tree, after Moshkovitz et al. (2020), Frost et al. (2020) and Laber et al. (2021)."""

import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from rai_tracker.algorithms.fair.inputs import check_count, check_rows, check_share
from rai_tracker.algorithms.trees.growth import Grower
from rai_tracker.kernels.threads import serial_libraries


class Rules(ClusterMixin, BaseEstimator):
    """Splits the rows on one column at a time, always where the k-means cost falls most, so its rules are exact.

    With `leaves_per_cluster` at 1 each cluster is one leaf; above that, further leaves move part of a leaf to another
    cluster. A leaf has at least `min_leaf_rows` rows, and a cluster at least `min_share` of all rows (or 0.4 / k
    if that is less). The best of `n_init` trees is kept, each opening on another column. Nothing is random.

    Fitted: `labels_`, `tree_` (a `ThresholdTree`) and `n_clusters_`, which is lower than asked if no split was left.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        leaves_per_cluster: float = 1,
        min_leaf_rows: int = 5,
        min_share: float = 0.02,
        n_init: int = 8,
    ) -> None:
        self.n_clusters = n_clusters
        self.leaves_per_cluster = leaves_per_cluster
        self.min_leaf_rows = min_leaf_rows
        self.min_share = min_share
        self.n_init = n_init

    def fit(self, X: Any, y: Any = None) -> Self:
        points = self._checked(X)
        return self._grow(points, np.empty((len(points), 0)), lambda groups: np.ones(len(groups), dtype=bool))

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.tree_.cluster[self.tree_.leaves(validate_data(self, X, dtype=np.float64, reset=False))]

    def check_params(self) -> None:
        check_count("n_clusters", self.n_clusters)
        check_count("n_init", self.n_init)
        check_share("min_share", self.min_share)
        check_scalar(self.leaves_per_cluster, "leaves_per_cluster", Real, min_val=1)
        check_scalar(self.min_leaf_rows, "min_leaf_rows", Integral, min_val=5)

    def _checked(self, X: Any) -> np.ndarray:
        self.check_params()
        points = validate_data(self, X, dtype=np.float64, order="C")
        check_rows(self.n_clusters, len(points))
        return points

    @serial_libraries()
    def _grow(self, points: np.ndarray, members: np.ndarray, allows: Callable[[np.ndarray], np.ndarray]) -> Self:
        cluster_rows = min(self.min_share, 0.4 / self.n_clusters) * len(points)
        grower = Grower(points, members, allows, leaf_rows=self.min_leaf_rows, cluster_rows=cluster_rows)
        self.tree_ = grower.tree(self.n_clusters, int(self.leaves_per_cluster * self.n_clusters), self.n_init)
        self.labels_ = self.tree_.cluster[self.tree_.leaves(points)]
        self.n_clusters_ = int(self.labels_.max()) + 1
        if self.n_clusters_ < self.n_clusters:
            warnings.warn(
                f"No allowed split was left at {self.n_clusters_} of the {self.n_clusters} clusters asked for.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self
