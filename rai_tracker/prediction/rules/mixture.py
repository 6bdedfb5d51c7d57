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
        product = np.matmul if self.whitening.ndim == 3 else np.multiply
        distances = [
            np.square(product(points - mean, factor)).sum(axis=1)
            for mean, factor in zip(self.means, self.whitening, strict=True)
        ]
        return self.log_weights - np.column_stack(distances) / 2
