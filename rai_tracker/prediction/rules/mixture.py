from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rai_tracker.prediction.rules.rule import Rule


@dataclass(frozen=True, kw_only=True, eq=False)
class Mixture(Rule):
    """The most probable Gaussian component."""

    kind = "mixture"
    means: np.ndarray
    whitening: np.ndarray
    """Per component, the Cholesky factor of its precision: a matrix, or only its diagonal."""
    log_weights: np.ndarray
    """Each includes the log determinant of its factor."""

    @classmethod
    def of_estimator(cls, estimator: Any, groups: list[np.ndarray]) -> Self:
        means, whitening = np.array(estimator.means_), estimator.precisions_cholesky_
        count, width = means.shape
        if estimator.covariance_type in ("full", "tied"):
            whitening = np.broadcast_to(whitening, (count, width, width))
            diagonals = np.diagonal(whitening, axis1=1, axis2=2)
        else:
            whitening = diagonals = np.broadcast_to(whitening.reshape(count, -1), means.shape)
        log_weights = np.log(estimator.weights_) + np.log(diagonals).sum(axis=1)
        return cls(clusters=np.arange(count), means=means, whitening=whitening, log_weights=log_weights)

    def only(self, used: np.ndarray, clusters: np.ndarray) -> Self:
        means, whitening, log_weights = self.means[used], self.whitening[used], self.log_weights[used]
        return replace(self, clusters=clusters, means=means, whitening=whitening, log_weights=log_weights)

    @property
    def landmarks(self) -> np.ndarray:
        return self.means

    def affinities(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        distances = [self._squares(points, component).sum(axis=1) for component in range(len(self.means))]
        return self.log_weights - np.column_stack(distances) / 2

    def terms(self, points: np.ndarray, groups: np.ndarray, component: int) -> np.ndarray:
        """An axis's term is the log density of its value, given those of the axes before it."""
        factor = self.whitening[component]
        log_diagonal = np.log(np.diagonal(factor) if factor.ndim == 2 else factor)
        constant = np.full(len(points), self.log_weights[component] - log_diagonal.sum())
        return np.column_stack([log_diagonal - self._squares(points, component) / 2, constant])

    @property
    def tie(self) -> float:
        return 1e-11

    def _squares(self, points: np.ndarray, component: int) -> np.ndarray:
        product = np.matmul if self.whitening.ndim == 3 else np.multiply
        return np.square(product(points - self.means[component], self.whitening[component]))
