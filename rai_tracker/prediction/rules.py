"""The ways a stored model places a row. Each is plain arrays, applied with NumPy alone."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

BLOCK_ROWS = 8192


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
    kind: ClassVar[str]
    clusters: np.ndarray
    """The cluster, as users see it, that each column of `affinities` stands for."""

    def affinities(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Rows by `clusters`: a row goes where its affinity is highest."""
        raise NotImplementedError

    def place(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """`groups` has a 0/1 column for each group that the rule uses: none at all for most rules."""
        labels = np.empty(len(points), dtype=np.int32)
        for start in range(0, len(points), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            labels[block] = self.clusters[self.affinities(points[block], groups[block]).argmax(axis=1)]
        return labels


@dataclass(frozen=True, kw_only=True, eq=False)
class Centres(Rule):
    """The least squared distance to a centre, plus the offsets of the row's groups."""

    kind = "centres"
    centres: np.ndarray
    offsets: np.ndarray
    """Groups by clusters."""

    def affinities(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return 2 * (points @ self.centres.T) - np.square(self.centres).sum(axis=1) - groups @ self.offsets


@dataclass(frozen=True, kw_only=True, eq=False)
class Mixture(Rule):
    """The most probable Gaussian component."""

    kind = "mixture"
    means: np.ndarray
    whitening: np.ndarray
    """Per component, the Cholesky factor of its precision: a matrix, or only its diagonal."""
    log_weights: np.ndarray
    """Each includes the log determinant of its factor."""

    def affinities(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        product = np.matmul if self.whitening.ndim == 3 else np.multiply
        distances = [
            np.square(product(points - mean, factor)).sum(axis=1)
            for mean, factor in zip(self.means, self.whitening, strict=True)
        ]
        return self.log_weights - np.column_stack(distances) / 2


@dataclass(frozen=True, kw_only=True, eq=False)
class Network(Rule):
    """A classifier with one hidden layer of rectified units, reading the points and then the groups."""

    kind = "network"
    hidden_weights: np.ndarray
    hidden_bias: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    def affinities(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        hidden = np.hstack([points, groups]) @ self.hidden_weights + self.hidden_bias
        return np.maximum(hidden, 0, out=hidden) @ self.output_weights + self.output_bias


RULES: dict[str, type[Rule]] = {rule.kind: rule for rule in (Centres, Mixture, Network)}
