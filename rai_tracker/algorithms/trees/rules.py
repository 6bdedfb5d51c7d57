"""A clustering that is a small tree, after Moshkovitz et al. (2020), Frost et al. (2020) and Laber et al. (2021)."""

import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from rai_tracker.algorithms.parameters import Clusterer, Count, Share, check_amount, check_count, check_rows
from rai_tracker.algorithms.trees.growth import Grower
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.kernels.threads import serial_libraries


@dataclass(eq=False, repr=False)
class Rules(Clusterer):
    """Splits the rows on one column at a time, always where the k-means cost falls most, so its rules are exact.

    With `leaves_per_cluster` at 1 each cluster is one leaf; above that, further leaves move part of a leaf to another
    cluster. A leaf has at least `min_leaf_rows` rows, and a cluster at least `min_share` of all rows (or 0.4 / k
    if that is less). The best of `n_init` trees is kept, each opening on another column. Nothing is random.

    Fitted: `labels_`, `tree_` (a `ThresholdTree`) and `n_clusters_`, which is lower than asked if no split was left.
    """

    n_clusters: Count = 8
    _: KW_ONLY
    leaves_per_cluster: Annotated[float, partial(check_amount, least=1)] = 1
    min_leaf_rows: Annotated[int, partial(check_count, least=FEWEST_ROWS)] = FEWEST_ROWS
    min_share: Share = 0.02
    n_init: Count = 8

    def fit(self, X: Any, y: Any = None) -> Self:
        points = self._checked(X)
        return self._grow(points, np.empty((len(points), 0)), lambda groups: np.ones(len(groups), dtype=bool))

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.tree_.cluster[self.tree_.leaves(validate_data(self, X, dtype=np.float64, reset=False))]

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
