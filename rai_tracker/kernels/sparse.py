"""Rows stored without their zeros. Measured from a typical row, encoded categories are little else."""

from typing import NamedTuple, Self

import numpy as np
from numba import njit

from rai_tracker.kernels.vector_steps import LANES, WIDE, multiply, multiply_wide, two_least

FAR = np.finfo(float).max / 4
"""The constant of a padding column that must never be the least."""
_PROBES = 101
_CACHED_ROWS = 1024


class SparseRows(NamedTuple):
    """Each row ends with a 1 on a further axis, so that a product can add a constant. Zeros there pad it."""

    starts: np.ndarray
    stops: np.ndarray
    axes: np.ndarray
    values: np.ndarray
    norms: np.ndarray
    """Squared."""

    def take(self, rows: np.ndarray | slice) -> Self:
        return self._replace(starts=self.starts[rows], stops=self.stops[rows], norms=self.norms[rows])


def typical_row(points: np.ndarray) -> tuple[np.ndarray, float]:
    """The medians of some rows, and the mean number of axes on which those rows differ from them."""
    probes = points[:: 1 + len(points) // _PROBES]
    medians = np.sort(probes, axis=0)[len(probes) // 2]  # Never the mean of two values, which no row would have.
    return medians.copy(), np.count_nonzero(probes != medians) / len(probes)


def padded(count: int, lanes: int = LANES) -> int:
    return -(-count // lanes) * lanes


def sparse_rows(points: np.ndarray, origin: np.ndarray) -> SparseRows:
    """`points - origin`. The room that zeros leave unused is never touched, so it costs no memory."""
    rows, room = len(points), len(points) * padded(len(origin) + 1)
    edges, axes = np.zeros(rows + 1, np.uint64), np.empty(room, np.uint16 if len(origin) < 2**16 else np.uint32)
    packed = SparseRows(edges[:-1], edges[1:], axes, np.empty(room), np.empty(rows))
    # The processor mispredicts where a row ends, which costs more than a few further zeros.
    probed = np.count_nonzero(points[:: 1 + rows // _PROBES] != origin, axis=1) + 1
    usual = padded(int(np.quantile(probed, 0.9))) if rows else 0
    _pack(points, origin, usual if usual <= padded(int(np.median(probed))) + LANES else 0, packed)
    return packed


@njit(cache=True)
def _pack(points: np.ndarray, origin: np.ndarray, shortest: int, rows: SparseRows) -> None:
    _, stops, axes, values, norms = rows
    end = np.uint64(0)
    for row in range(len(points)):
        start = end
        for axis in range(len(origin)):
            value = points[row, axis] - origin[axis]
            axes[end], values[end] = axis, value  # Written either way, as the processor could not predict a branch.
            end += np.uint64(value != 0)
        norm = 0.0
        for entry in range(start, end):
            norm += values[entry] * values[entry]
        for spare in range(max(LANES - np.int64(end) % LANES, shortest - np.int64(end - start))):
            axes[end], values[end] = len(origin), spare == 0
            end += np.uint64(1)
        stops[row], norms[row] = end, norm


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """Starts on a cache line, as a vector that straddles two takes twice as long to load."""
    room = np.zeros(rows * columns + 8)
    return room[-room.ctypes.data % 64 // room.itemsize :][: rows * columns].reshape(rows, columns)


def table_of(weights: np.ndarray, constants: np.ndarray | float) -> np.ndarray:
    """What a row is multiplied with to give `weights @ row + constants`."""
    table = aligned_zeros(weights.shape[1] + 1, padded(len(weights)))
    table[-1] = FAR
    table[:-1, : len(weights)], table[-1, : len(weights)] = weights.T, constants
    return table


@njit(cache=True, nogil=True)
def fill_products(rows: SparseRows, table: np.ndarray, out: np.ndarray) -> None:
    """`rows @ table`."""
    starts, stops, axes, values, _ = rows
    for row in range(len(starts)):
        multiply(axes, values, starts[row], stops[row], table, out, row * out.shape[1])


@njit(cache=True, nogil=True)
def spread_out(rows: SparseRows, start: int, stop: int, table: np.ndarray, factor: float) -> None:
    """Writes these rows, times `factor`, as the columns of a table of zeros. A factor of 0 clears it again."""
    starts, stops, axes, values, _ = rows
    for row in range(start, stop):
        for entry in range(starts[row], stops[row]):
            if axes[entry] < len(table) - 1:
                table[axes[entry], row - start] = factor * values[entry]


def nearest_rows(queries: SparseRows, among: SparseRows, axes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per query: its nearest row, and the squared distances to that and to the next."""
    places, (least, second) = np.zeros(len(queries.norms), np.intp), np.full((2, len(queries.norms)), np.inf)
    table = aligned_zeros(axes + 2, WIDE)
    _search(queries, among, table[:-1], table[-1], places, least, second)
    return places, least + queries.norms, second + queries.norms


@njit(cache=True, nogil=True)
def _search(
    queries: SparseRows,
    among: SparseRows,
    table: np.ndarray,
    products: np.ndarray,
    places: np.ndarray,
    least: np.ndarray,
    second: np.ndarray,
) -> None:
    starts, stops, axes, values, _ = queries
    for top in range(0, len(starts), _CACHED_ROWS):
        for first in range(0, len(among.norms), WIDE):
            last = min(first + WIDE, len(among.norms))
            spread_out(among, first, last, table, -2.0)
            for column in range(WIDE):
                table[-1, column] = among.norms[first + column] if first + column < last else FAR
            for row in range(top, min(top + _CACHED_ROWS, len(starts))):
                multiply_wide(axes, values, starts[row], stops[row], table, products, 0)
                low, high = two_least(products, 0, WIDE)
                if low < second[row]:
                    second[row] = min(max(low, least[row]), high)
                    for column in range(WIDE if low < least[row] else 0):
                        if products[column] == low:
                            places[row], least[row] = first + column, low
            spread_out(among, first, last, table, 0.0)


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
