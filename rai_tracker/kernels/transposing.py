"""Sparse rows turned into sparse columns."""

import numpy as np
from numba import njit

from rai_tracker.kernels.sparse import SparseRows
from rai_tracker.kernels.vector_steps import LANES


def transposed(rows: SparseRows, width: int) -> SparseRows:
    """A row for each of the `width` axes. These end without the 1, and have no norms."""
    counts = np.zeros(width + 1, np.uint64)
    _count(rows, counts)
    stops = np.cumsum((counts + LANES - 1) // LANES * LANES)
    starts, kind = np.r_[np.uint64(0), stops[:-1]], np.uint16 if len(rows.starts) < 2**16 else np.uint32
    places, values = np.zeros(stops[-1], kind), np.zeros(stops[-1])
    _scatter(rows, starts.copy(), places, values)
    return SparseRows(starts[:width], stops[:width], places, values, np.full(width, np.nan))


@njit(cache=True)
def _count(rows: SparseRows, counts: np.ndarray) -> None:
    starts, stops, axes, _, _ = rows
    for row in range(len(starts)):
        for entry in range(starts[row], stops[row]):
            counts[axes[entry]] += np.uint64(1)


@njit(cache=True)
def _scatter(rows: SparseRows, ends: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    starts, stops, axes, values, _ = rows
    for row in range(len(starts)):
        for entry in range(starts[row], stops[row]):
            end = ends[axes[entry]]
            places[end], out[end], ends[axes[entry]] = row, values[entry], end + np.uint64(1)
