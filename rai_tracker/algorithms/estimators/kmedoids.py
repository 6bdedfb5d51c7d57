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
from rai_tracker.kernels.medoid_swaps import swapped_medoids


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
        rows = rows if self.metric in distances.EXACT_METRICS else Rows.of(rows.points)
        self.medoid_indices_, self.inertia_, self.n_iter_ = self._medoids(rows, start)
        self.cluster_centers_, self.n_features_in_ = rows.take(self.medoid_indices_).points, rows.width
        self.labels_ = self._nearest(rows.points)
        return self.labels_

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self._nearest(validate_data(self, X, dtype=np.float64, order="C", reset=False))

    def _nearest(self, points: np.ndarray) -> np.ndarray:
        return distances.between(points, self.cluster_centers_, self.metric).argmin(axis=1)

    def _medoids(self, rows: Rows, start: np.ndarray) -> tuple[np.ndarray, float, int]:
        """The `kmedoids` package does the swaps where rounding would decide one."""
        matrix, members = rows.pairs(distances.square, self.metric)
        is_compiled = self.metric in distances.EXACT_METRICS and len(start) > 1
        if is_compiled and (found := swapped_medoids(matrix, members, start, self.max_iter)):
            return found
        matrix = matrix if len(members) == len(matrix) else matrix[np.ix_(members, members)]
        # The matrix is symmetric, and FasterPAM reads it by columns.
        result = kmedoids.fasterpam(matrix.T, start, self.max_iter, n_cpu=1)
        return result.medoids.astype(np.intp), float(result.loss), result.n_iter
