"""Segments as pieces of one shape, which place any row by plain arithmetic."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from rai_tracker.algorithms.estimators.kmeans import BoundedKMeans

_MOST_TIED_AXES = 100
_PIECES = (1, 2, 4, 8, 16)
_ROWS_PER_PIECE = 15
_GAIN = 0.02
FAITHFUL = 1 - _GAIN
_SETTLING_ROWS = 10_000
_SETTLING_STEPS = 10
_LEAST_VARIANCE = 1e-3
_SETTLED = 1e-3


@dataclass(frozen=True, eq=False)
class TiedPieces:
    """Gaussians that share one covariance."""

    means: np.ndarray
    whitening: np.ndarray
    """The Cholesky factor of the precision."""
    weights: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, codes: np.ndarray) -> Self:
        return cls._of_shares(points, np.eye(codes.max() + 1)[:, codes])

    @classmethod
    def _of_shares(cls, points: np.ndarray, shares: np.ndarray) -> Self:
        """`shares` is pieces by rows."""
        sizes, width = shares.sum(axis=1) + 1e-12, points.shape[1]
        means, weights = shares @ points / sizes[:, None], sizes / sizes.sum()
        if width > _MOST_TIED_AXES:
            variances = np.square(points).mean(axis=0) - weights @ np.square(means)
            return cls(means, np.diag((variances + _LEAST_VARIANCE) ** -0.5), weights)
        covariance = points.T @ points / len(points) - (weights * means.T) @ means + _LEAST_VARIANCE * np.eye(width)
        return cls(means, np.linalg.inv(np.linalg.cholesky(covariance)).T, weights)

    def blended(self, points: np.ndarray, steps: int) -> Self:
        """After steps of expectation and maximisation. With one covariance, each is two matrix products."""
        pieces = self
        for _ in range(steps):
            levels = pieces._levels(points)
            shares = np.exp(np.maximum(levels - levels.max(axis=0), -50))
            before, pieces = pieces, self._of_shares(points, shares / shares.sum(axis=0))
            if np.abs(pieces.means - before.means).max() < _SETTLED:
                break
        return pieces

    def settled(self, points: np.ndarray) -> Self:
        """Fitted to these rows, from where it stands."""
        return self.blended(points[:: math.ceil(len(points) / _SETTLING_ROWS)], _SETTLING_STEPS)

    def place(self, points: np.ndarray) -> np.ndarray:
        return self._levels(points).argmax(axis=0)

    def _levels(self, points: np.ndarray) -> np.ndarray:
        centres = self.means @ self.whitening
        priors = np.log(self.weights) - np.square(centres).sum(axis=1) / 2
        return centres @ self.whitening.T @ points.T + priors[:, None]


def imitating(points: np.ndarray, codes: np.ndarray, seed: int) -> tuple[TiedPieces, np.ndarray]:
    """The fewest pieces that give the segments back, as a ring needs several, and the segment of each piece."""
    best: tuple[float, TiedPieces, np.ndarray] | None = None
    for most in _PIECES:
        pieces, owners = np.empty(len(points), dtype=np.intp), list[int]()
        for code in range(codes.max() + 1):
            rows = codes == code
            count = min(most, math.ceil(len(np.unique(points[rows], axis=0)) / _ROWS_PER_PIECE)) if most > 1 else 1
            within = BoundedKMeans(count, random_state=seed).fit_predict(points[rows]) if count > 1 else 0
            pieces[rows] = len(owners) + within
            owners += [code] * count
        model, segments = TiedPieces.of(points, pieces), np.array(owners)
        worst = least_kept(codes, segments[model.settled(points).place(points)])
        # More pieces must earn their place, or they would only copy the noise at a border.
        if best is None or worst > best[0] + _GAIN:
            best = worst, model, segments
        if best[0] >= FAITHFUL:
            break
    assert best is not None
    return best[1:]


def least_kept(codes: np.ndarray, placed: np.ndarray) -> float:
    """The share of its rows that the worst segment gets back."""
    return float((np.bincount(codes, placed == codes) / np.bincount(codes)).min())
