"""Some rows of a table, with the work that all fits to that table share.

An estimator of ours takes them through `fit_rows`, which gives the labels.
"""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rai_tracker.data.dataset import Dataset
from rai_tracker.kernels.sparse import SparseRows, fill_products, padded, sparse_rows, table_of, transposed, typical_row

_MOST_DIFFERING_AXES = 100
"""Past this, a matrix product is as fast."""
_LARGE_MATRIX_ROWS = 2000
_SPARE_SHARE = 0.02
"""A refit goes without a few of the drawn rows, and the next ones take their places."""


class SharedTable:
    def __init__(self, points: np.ndarray, draw_order: np.ndarray | None = None) -> None:
        self.points, self._draw_order = points, draw_order
        self._pairs: tuple[Hashable, np.ndarray, np.ndarray] | None = None
        self._algorithm: str | None = None

    @cached_property
    def typical(self) -> tuple[np.ndarray, float]:
        return typical_row(self.points)

    @cached_property
    def sparse(self) -> SparseRows | None:
        origin, differing_axes = self.typical
        return sparse_rows(self.points, origin) if differing_axes <= _MOST_DIFFERING_AXES else None

    @cached_property
    def extent(self) -> float:
        return float(max(self.points.max(), -self.points.min()))

    def pairs(
        self, positions: np.ndarray, compute: Callable[..., np.ndarray], arguments: tuple[Hashable, ...]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Only the last matrix is kept, as each is large."""
        key = compute, arguments
        if self._pairs is None or self._pairs[0] != key or not np.isin(positions, self._pairs[1]).all():
            self._pairs, wanted = None, positions
            if self._draw_order is not None:
                drawn = np.argsort(self._draw_order, kind="stable")[: int(len(positions) * (1 + _SPARE_SHARE))]
                wanted = np.sort(drawn) if np.isin(positions, drawn).all() else positions
            if len(wanted) >= _LARGE_MATRIX_ROWS:
                _release_freed()
            self._pairs = key, wanted, compute(self.points[wanted], *arguments)
        return self._pairs[2], self._pairs[1].searchsorted(positions)

    def turn_to(self, algorithm: str) -> None:
        """Another algorithm's matrix is seldom of use, and would add to the peak of memory."""
        if algorithm != self._algorithm:
            self._algorithm, self._pairs = algorithm, None


def _release_freed() -> None:
    """Before a large allocation. glibc keeps the room of freed arrays of up to 32 MB, and will not use it for that."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _shared_table(dataset: Dataset) -> SharedTable:
    return SharedTable(dataset.points, dataset.draw_order)


@dataclass(frozen=True, eq=False)
class Rows:
    table: SharedTable
    positions: np.ndarray

    @staticmethod
    def of(source: Dataset | np.ndarray) -> Rows:
        table = source.derive(_shared_table) if isinstance(source, Dataset) else SharedTable(source)
        return Rows(table, np.arange(len(source)))

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: np.ndarray | slice) -> Rows:
        return Rows(self.table, self.positions[rows])

    def blocks(self, height: int) -> Iterator[Rows]:
        return (self.take(slice(start, start + height)) for start in range(0, len(self), height))

    @property
    def width(self) -> int:
        return self.table.points.shape[1]

    @property
    def points(self) -> np.ndarray:
        """A copy."""
        return self.table.points[self.positions]

    @property
    def origin(self) -> np.ndarray:
        """A typical row. `sparse` and `moved` measure from it."""
        return self.table.typical[0]

    @cached_property
    def sparse(self) -> SparseRows | None:
        """None where the rows have too few zeros."""
        return self.table.sparse and self.table.sparse.take(self.positions)

    @cached_property
    def moved(self) -> np.ndarray:
        return self.points - self.origin

    @cached_property
    def _by_axis(self) -> SparseRows:
        assert self.sparse is not None
        return transposed(self.sparse, self.width)

    def products(self, weights: np.ndarray, constants: np.ndarray | float = 0) -> np.ndarray:
        """`moved @ weights.T + constants`."""
        if self.sparse is None:
            return self.moved @ weights.T + constants
        return _products(self.sparse, weights, constants)

    def weighted_sums(self, weights: np.ndarray) -> np.ndarray:
        """`weights.T @ moved`."""
        if self.sparse is None:
            return weights.T @ self.moved
        return _products(self._by_axis, weights.T, 0).T

    def pairs(self, compute: Callable[..., np.ndarray], *arguments: Hashable) -> tuple[np.ndarray, np.ndarray]:
        """`compute(points, *arguments)` for these rows and perhaps further ones, and the ascending places of these."""
        if (np.diff(self.positions) <= 0).any():  # Resampled, with copies of rows.
            return compute(self.points, *arguments), np.arange(len(self))
        return self.table.pairs(self.positions, compute, arguments)


def _products(rows: SparseRows, weights: np.ndarray, constants: np.ndarray | float) -> np.ndarray:
    products = np.empty((len(rows.norms), padded(len(weights))))
    fill_products(rows, table_of(weights, constants), products)
    return products[:, : len(weights)]
