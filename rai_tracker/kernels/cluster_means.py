"""Cluster means and the rows' distances to them, with no copy of the points."""

import numpy as np
from numba import njit

from rai_tracker.kernels.pairwise import stripes
from rai_tracker.kernels.sparse import SparseRows, padded, table_of
from rai_tracker.kernels.threads import in_order
from rai_tracker.kernels.vector_steps import MOST_COLUMNS, multiply, two_least

_BLOCK_CELLS = 2**16
_CACHED_ROWS = 4096


def cluster_means(points: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means, and each row's squared distance to its own."""
    sizes = np.bincount(codes)
    # Summing offsets from one of its own rows keeps a cluster's digits far from the origin, and duplicates at 0.
    members = np.empty(len(sizes), dtype=np.int64)
    members[codes] = np.arange(len(codes))
    means = points[members]
    offsets, squares = np.zeros_like(means), np.empty(len(points))
    _offsets_from(means, points, codes, offsets, squares)
    means += offsets / sizes[:, None]
    _offsets_from(means, points, codes, offsets, squares)
    return means, squares


def rows_kept(points: np.ndarray, codes: np.ndarray, centres: np.ndarray) -> int:
    """Over sets of centres (sets by clusters by axes): how often a row's own centre is strictly its nearest."""
    origin = centres[0].mean(axis=0)
    stacked = (centres - origin).reshape(-1, points.shape[1])
    halves = np.einsum("ij,ij->i", stacked, stacked) / 2
    height = max(32, _BLOCK_CELLS // max(stacked.shape))

    def count(rows: range) -> int:
        block = slice(rows.start, rows.stop)
        return _count_kept(stacked @ (points[block] - origin).T, halves, codes[block], centres.shape[1])

    return sum(in_order(count, stripes(0, len(points), height)))


def sparse_rows_kept(rows: SparseRows, codes: np.ndarray, centres: np.ndarray) -> int:
    """`rows_kept`, with the centres measured from the rows' origin."""
    width = padded(centres.shape[1])
    tables = [table_of(-2 * centres_set, np.einsum("ij,ij->i", centres_set, centres_set)) for centres_set in centres]
    together = max(1, MOST_COLUMNS // width)
    joined = [np.hstack(tables[first : first + together]) for first in range(0, len(tables), together)]

    def count(stripe: range) -> int:
        block = slice(stripe.start, stripe.stop)
        return sum(_count_least(rows.take(block), codes[block], t, width, np.empty(t.shape[1])) for t in joined)

    return sum(in_order(count, stripes(0, len(codes), _CACHED_ROWS)))


@njit(cache=True, nogil=True)
def _count_least(rows: SparseRows, codes: np.ndarray, table: np.ndarray, width: int, products: np.ndarray) -> int:
    starts, stops, axes, values, _ = rows
    kept = 0
    for row in range(len(codes)):
        multiply(axes, values, starts[row], stops[row], table, products, 0)
        for first in range(0, len(products), width):
            kept += products[first + codes[row]] < two_least(products, first, width)[1]
    return kept


@njit(cache=True, nogil=True)
def _offsets_from(
    centres: np.ndarray, points: np.ndarray, codes: np.ndarray, offsets: np.ndarray, squares: np.ndarray
) -> None:
    for i in range(len(points)):
        cluster, square = codes[i], 0.0
        for axis in range(points.shape[1]):
            offset = points[i, axis] - centres[cluster, axis]
            offsets[cluster, axis] += offset
            square += offset * offset
        squares[i] = square


@njit(cache=True, nogil=True)
def _count_kept(products: np.ndarray, halves: np.ndarray, codes: np.ndarray, k: int) -> int:
    """The nearest centre c to x has the largest x·c - c·c / 2."""
    kept = 0
    own, as_near = np.empty(len(codes)), np.empty(len(codes))
    for first in range(0, len(products), k):
        for i in range(len(codes)):
            own[i] = products[first + codes[i], i] - halves[first + codes[i]]
            as_near[i] = 0.0
        for centre in range(first, first + k):
            half = halves[centre]
            for i in range(len(codes)):
                as_near[i] += 1.0 if products[centre, i] - half >= own[i] else 0.0
        for i in range(len(codes)):
            kept += as_near[i] == 1.0
    return kept
