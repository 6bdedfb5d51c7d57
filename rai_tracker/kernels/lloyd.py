"""The steps of k-means, on rows that are stored without their zeros.

Rows gain a last axis that is always 1, and a centre c is the column (-2c, |c|²) of a table. Their product plus the
row's squared norm is then a squared distance.
"""

import numpy as np
from numba import njit

from rai_tracker.kernels.sparse import SparseRows
from rai_tracker.kernels.vector_steps import LANES, fetch, multiply, two_least

_CACHED_ROWS = 128
_ROWS_AHEAD = 6


@njit(cache=True)
def try_seeds(
    rows: SparseRows, table: np.ndarray, closest: np.ndarray, products: np.ndarray, potentials: np.ndarray
) -> None:
    """Fills `products`, and sums each row's product with its closest centre, were a column of the table added.

    The columns are shared out evenly among several runs, each with its line of `closest`.
    """
    starts, stops, axes, values, _ = rows
    width = table.shape[1]
    for top in range(0, len(starts), _CACHED_ROWS):
        block = range(np.uint64(top), np.uint64(min(top + _CACHED_ROWS, len(starts))))
        for row in block:
            multiply(axes, values, starts[row], stops[row], table, products, np.int64(row) * width)
        for first in range(0, width, LANES):
            run, a = np.uint64(first * len(closest) // width), np.uint64(first)
            b, c, d = a + np.uint64(1), a + np.uint64(2), a + np.uint64(3)
            w = x = y = z = 0.0
            for row in block:
                before = closest[run, row]
                w, x = w + min(products[row, a], before), x + min(products[row, b], before)
                y, z = y + min(products[row, c], before), z + min(products[row, d], before)
            potentials[a] += w
            potentials[b] += x
            potentials[c] += y
            potentials[d] += z


@njit(cache=True)
def add_seed(products: np.ndarray, column: int, norms: np.ndarray, closest: np.ndarray, running: np.ndarray) -> None:
    """Lowers `closest` by this column, and fills `running` with the running sum of squared distances."""
    total = 0.0
    for row in range(len(norms)):
        closest[row] = min(closest[row], products[row, np.uint64(column)])
        total += closest[row] + norms[row]
        running[row] = total


@njit(cache=True)
def relabel(
    rows: SparseRows,
    table: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    expiry: np.ndarray,
    travel: np.ndarray,
    doubtful: np.ndarray,
    products: np.ndarray,
    tie: float,
) -> int:
    """Gives rows their nearest centres, updates `sums`, and counts the moves. -1 means that rounding would decide.

    A row is measured only once the `travel` of its cluster has used up its lead over the next centre (Hamerly's bound).
    """
    starts, stops, axes, values, norms = rows
    count = len(sums)
    doubts = moves = 0
    for row in range(len(labels)):
        doubtful[np.uint64(doubts)] = row
        doubts += expiry[row] <= travel[labels[row]]
    for doubt in range(doubts):
        # The processor cannot foresee which rows are skipped.
        soon, later = doubtful[min(doubt + _ROWS_AHEAD, doubts - 1)], doubtful[min(doubt + 3 * _ROWS_AHEAD, doubts - 1)]
        fetch(starts, later)
        fetch(stops, later)
        fetch(norms, soon)
        fetch(axes, starts[soon])
        for skipped in range(0, 32, 8):
            fetch(values, np.int64(starts[soon]) + skipped)
        row = doubtful[doubt]
        start, stop = starts[row], stops[row]
        multiply(axes, values, start, stop, table, products, 0)
        least, second = two_least(products, 0, table.shape[1])
        if second - least <= tie:
            return -1
        own = labels[row]
        if own == count or products[own] != least:
            moves += 1
            for cluster in range(count):
                if products[cluster] == least:
                    labels[row] = cluster
            for entry in range(start, stop):
                sums[labels[row], axes[entry]] += values[entry]
                if own < count:
                    sums[own, axes[entry]] -= values[entry]
        lead = np.sqrt(max(0.0, second + norms[row] - tie)) - np.sqrt(least + norms[row] + tie)
        expiry[row] = travel[labels[row]] + lead
    return moves


@njit(cache=True)
def sum_clusters(rows: SparseRows, labels: np.ndarray, sums: np.ndarray) -> None:
    starts, stops, axes, values, _ = rows
    sums.fill(0.0)
    for row in range(len(labels)):
        for entry in range(starts[row], stops[row]):
            sums[labels[row], axes[entry]] += values[entry]


@njit(cache=True)
def move_centres(sums: np.ndarray, table: np.ndarray, travel: np.ndarray) -> float:
    """Moves the centres to their means and gives the squared shift, or -1 if a cluster is empty.

    A cluster's `travel` grows by the most that any of its rows can have lost of its lead.
    """
    count, last = len(sums), len(table) - 1
    shift = longest = next_longest = 0.0
    fastest = 0
    for cluster in range(count):
        if sums[cluster, last] == 0:
            return -1.0
        squared_step = norm = 0.0
        for axis in range(last):
            mean = sums[cluster, axis] / sums[cluster, last]
            gap = mean + table[axis, cluster] / 2
            squared_step += gap * gap
            norm += mean * mean
            table[axis, cluster] = -2 * mean
        table[last, cluster] = norm
        shift += squared_step
        step = np.sqrt(squared_step)
        travel[cluster] += step
        if step > longest:
            fastest, longest, next_longest = cluster, step, longest
        elif step > next_longest:
            next_longest = step
    for cluster in range(count):
        travel[cluster] += next_longest if cluster == fastest else longest
    return shift
