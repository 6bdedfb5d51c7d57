"""Cluster means and the rows' distances to them, with no copy of the points."""

import numpy as np
from numba import njit

from rai_tracker.kernels.pairwise import stripes
from rai_tracker.kernels.sparse import SparseRows, padded, table_of
from rai_tracker.kernels.threads import in_order
from rai_tracker.kernels.vector_steps import MOST_COLUMNS, multiply, two_least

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


def rows_kept(rows: SparseRows, codes: np.ndarray, centres: np.ndarray) -> int:
    """Over sets of centres (sets by clusters by axes): how often a row's own centre is strictly its nearest."""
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
