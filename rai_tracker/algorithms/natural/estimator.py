"""The search for natural segments, as a scikit-learn clusterer."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rai_tracker.algorithms.natural.candidates import finest_partition
from rai_tracker.algorithms.natural.gaps import FEWEST_ROWS, TESTED_ROWS
from rai_tracker.algorithms.natural.pieces import TiedPieces


@dataclass(eq=False, repr=False, kw_only=True)
class NaturalSegments(ClusterMixin, BaseEstimator):
    """The finest partition found in which there is a gap between every two clusters: one cluster if there is none.

    The segments become a mixture with one covariance, in which a bent segment has several components.

    Parameters
    ----------
    min_share, min_rows : float, int
        A smaller cluster joins its nearest neighbour.
    start : tuple, optional
        An earlier fit's `start_`. The mixture is then fitted from there, with no search.
    """

    min_share: float = 0.02
    min_rows: int = 5
    start: tuple[TiedPieces, np.ndarray] | None = None
    random_state: Any = None

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        points = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        self.start_ = self.start or self._searched(points)
        self.pieces_ = self.start_[0].settled(points)
        self.means_, self.weights_ = self.pieces_.means, self.pieces_.weights
        self.precisions_cholesky_ = self.pieces_.whitening
        self.labels_ = self.start_[1][self.pieces_.place(points)]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.start_[1][self.pieces_.place(validate_data(self, X, dtype=np.float64, reset=False))]

    def restarted(self, numbers: np.ndarray) -> Self:
        """An unfitted copy whose fits start from the segments that this one found, under these new numbers."""
        return clone(self).set_params(start=(self.start_[0], numbers[self.start_[1]]))

    @property
    def covariance_type(self) -> str:
        """With `means_`, `weights_` and `precisions_cholesky_`, what a stored model reads of a mixture."""
        return "tied"

    def _searched(self, points: np.ndarray) -> tuple[TiedPieces, np.ndarray]:
        seed = int(check_random_state(self.random_state).randint(2**31))
        tested = points[np.sort(np.random.default_rng(seed).permutation(len(points))[:TESTED_ROWS])]
        smallest = max(FEWEST_ROWS, math.ceil(max(self.min_share, self.min_rows / len(points)) * len(tested)))
        return finest_partition(tested, smallest, seed)
