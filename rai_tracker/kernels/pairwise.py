"""Distances between rows, one cache-sized tile at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

from rai_tracker.kernels.sparse import FAR, SparseRows, aligned_zeros, sparse_rows, spread_out, typical_row
from rai_tracker.kernels.vector_steps import WIDE, wide_roots

TIE = 1e-9
"""Distances this close, relatively, are equal: scaling a table must not break its ties by rounding."""
TILE_ROWS = 256
TILE_COLUMNS = 256
# A matrix product loses the digits of a squared distance that is this small beside the squared lengths.
_CANCELLED = 1e-4
# Parallel rows, once normalised, differ by rounding alone.
_PARALLEL = 1e-28
_FEW_AXES = 32


@dataclass(frozen=True, eq=False)
class PairwiseDistances(ABC):
    points: np.ndarray

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, points=self.points[rows])

    def tiles(self, rows: range, stop: int) -> Iterator[tuple[int, np.ndarray]]:
        """The first column and the distances of each tile from the diagonal to `stop`. Tiles share one buffer."""
        buffer = aligned_zeros(len(rows), TILE_COLUMNS).ravel()
        for first in range(rows.start, stop, TILE_COLUMNS):
            tile = buffer[: len(rows) * min(TILE_COLUMNS, stop - first)].reshape(len(rows), -1)
            self.fill(tile, rows.start, first)
            yield first, tile

    @abstractmethod
    def fill(self, tile: np.ndarray, row: int, column: int) -> None:
        """Writes the distances of the block whose corner is at this row and column."""


@dataclass(frozen=True, eq=False)
class ProductDistances(PairwiseDistances):
    """Euclidean distance, or half its square, which between unit vectors is the cosine distance.

    A matrix product gives most distances to 11 digits or more. The others, duplicates among them, are redone directly.
    """

    cosine: bool = False

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.einsum("ij,ij->i", self.points, self.points)

    def fill(self, tile: np.ndarray, row: int, column: int) -> None:
        rows, columns = slice(row, row + tile.shape[0]), slice(column, column + tile.shape[1])
        left, right = self.points[rows], self.points[columns]
        np.matmul(left, right.T, out=tile)
        _products_to_distances(tile, left, right, self._squares[rows], self._squares[columns], self.cosine)


@dataclass(frozen=True, eq=False)
class SparseDistances(PairwiseDistances):
    """The Euclidean distances of `ProductDistances`, from products that skip the zeros."""

    @cached_property
    def _sparse(self) -> SparseRows:
        return sparse_rows(self.points, np.zeros(self.points.shape[1]))

    def fill(self, tile: np.ndarray, row: int, column: int) -> None:
        assert tile.flags.c_contiguous
        table = aligned_zeros(self.points.shape[1] + 2, WIDE)
        _sparse_distances(tile, self.points, self._sparse, row, column, table[:-1], table[-1])


@dataclass(frozen=True, eq=False)
class ManhattanDistances(PairwiseDistances):
    """Manhattan distance with each axis adding at most `cap`. A cap of 1 counts mismatches of category codes."""

    cap: float = np.inf

    def fill(self, tile: np.ndarray, row: int, column: int) -> None:
        by_axis = self.points[column : column + tile.shape[1]].T.copy()
        _capped_sums(tile, self.points[row : row + tile.shape[0]], by_axis, self.cap)


def euclidean(points: np.ndarray) -> PairwiseDistances:
    # Any origin amid the rows keeps the products accurate, and a median is not dragged away by an outlier.
    origin = np.median(points[:: 1 + len(points) // 256], axis=0)
    moved = np.ascontiguousarray(points - origin)
    return (
        SparseDistances(moved) if typical_row(moved)[1] <= max(_FEW_AXES, len(origin) / 3) else ProductDistances(moved)
    )


def cosine(points: np.ndarray) -> PairwiseDistances:
    """A row of zeros has no direction: it is at 0 from its like and at 1 from every other row."""
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    directions = np.hstack([points / np.where(lengths > 0, lengths, 1), lengths == 0])
    return ProductDistances(np.ascontiguousarray(directions), cosine=True)


def manhattan(points: np.ndarray) -> PairwiseDistances:
    return ManhattanDistances(points)


def mismatches(points: np.ndarray) -> PairwiseDistances:
    return ManhattanDistances(np.ascontiguousarray(points, dtype=np.float64), cap=1.0)


def stripes(start: int, stop: int, height: int = TILE_ROWS) -> list[range]:
    return [range(first, min(first + height, stop)) for first in range(start, stop, height)]


@njit(cache=True, nogil=True)
def _products_to_distances(
    tile: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    left_squares: np.ndarray,
    right_squares: np.ndarray,
    cosine: bool,
) -> None:
    for i in range(tile.shape[0]):
        own = left_squares[i]
        doubtful = 0
        for j in range(tile.shape[1]):
            lengths = own + right_squares[j]
            square = lengths - 2.0 * tile[i, j]
            cancelled = square <= _CANCELLED * lengths
            distance = 0.5 * square if cosine else np.sqrt(abs(square))
            tile[i, j] = -1.0 if cancelled else distance
            doubtful += cancelled
        for j in range(tile.shape[1] if doubtful else 0):
            if tile[i, j] < 0.0:
                square = _squared_gap(left, i, right, j)
                tile[i, j] = 0.5 * square * (square > _PARALLEL) if cosine else np.sqrt(square)


@njit(cache=True, nogil=True)
def _sparse_distances(
    tile: np.ndarray, points: np.ndarray, rows: SparseRows, top: int, left: int, table: np.ndarray, spare: np.ndarray
) -> None:
    starts, stops, axes, values, norms = rows
    for first in range(0, tile.shape[1], WIDE):
        width, there = min(WIDE, tile.shape[1] - first), left + first
        spread_out(rows, there, there + width, table, -2.0)
        longest = 0.0
        for j in range(WIDE):
            table[-1, j] = norms[there + j] if j < width else FAR
            longest = max(longest, table[-1, j] * (j < width))
        for i in range(len(tile)):
            row = np.uint64(top + i)
            if width == WIDE:
                least = wide_roots(
                    axes, values, starts[row], stops[row], table, norms, row, tile, i * tile.shape[1] + first
                )
            else:
                least = wide_roots(axes, values, starts[row], stops[row], table, norms, row, spare, 0)
                for j in range(width):
                    tile[i, first + j] = spare[j]
            if least <= _CANCELLED * (norms[row] + longest):
                for j in range(width):
                    if not tile[i, first + j] ** 2 > _CANCELLED * (norms[row] + norms[there + j]):
                        tile[i, first + j] = np.sqrt(_squared_gap(points, top + i, points, there + j))
        spread_out(rows, there, there + width, table, 0.0)


@njit(cache=True, nogil=True, inline="always")
def _squared_gap(left: np.ndarray, i: int, right: np.ndarray, j: int) -> float:
    square = 0.0
    for axis in range(left.shape[1]):
        difference = left[i, axis] - right[j, axis]
        square += difference * difference
    return square


@njit(cache=True, nogil=True)
def _capped_sums(tile: np.ndarray, left: np.ndarray, right_by_axis: np.ndarray, cap: float) -> None:
    for i in range(tile.shape[0]):
        for j in range(tile.shape[1]):
            tile[i, j] = 0.0
        for axis in range(left.shape[1]):
            own = left[i, axis]
            for j in range(tile.shape[1]):
                gap = abs(own - right_by_axis[axis, j])
                tile[i, j] += gap if gap < cap else cap
