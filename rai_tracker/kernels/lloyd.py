"""The steps of k-means, on rows that are stored without their zeros.

Rows gain a last axis that is always 1, and a centre c is the column (-2c, |c|²) of a table. Their product plus the
row's squared norm is then a squared distance.
"""

import numpy as np
from numba import njit

from rai_tracker.kernels.sparse import SparseRows
from rai_tracker.kernels.vector_steps import LANES, fetch, multiply, two_least

_CACHED_ROWS = 128
_BATCH_ROWS = 64
_ROWS_AHEAD = 8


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
    tie: float,
) -> int:
    """Gives rows their nearest centres, updates `sums`, and counts the moves. -1 means that rounding would decide.

    A row is measured only once the `travel` of its cluster has used up its lead over the next centre (Hamerly's bound).
    """
    starts, stops, axes, values, norms = rows
    count, width, is_due = len(sums), table.shape[1], np.empty(len(labels), np.bool_)
    for row in range(len(labels)):
        is_due[row] = expiry[row] <= travel[labels[row]]
    doubts, moves, products = _places(is_due, doubtful), 0, np.empty((_BATCH_ROWS, width))
    least, second, leads = np.empty(_BATCH_ROWS), np.empty(_BATCH_ROWS), np.empty(_BATCH_ROWS)
    for first in range(0, doubts, _BATCH_ROWS):
        # Short loops without a branch let the processor work on several rows at once.
        top, size = np.uint64(first), np.uint64(min(_BATCH_ROWS, doubts - first))
        for at in range(size):
            soon = doubtful[min(top + at + np.uint64(_ROWS_AHEAD), np.uint64(doubts - 1))]
            fetch(axes, starts[soon])  # The processor cannot foresee which rows are skipped.
            for line in range(3):
                fetch(values, np.int64(starts[soon]) + 8 * line)
            row = doubtful[top + at]
            multiply(axes, values, starts[row], stops[row], table, products, np.int64(at) * width)
        for at in range(size):
            least[at], second[at] = two_least(products, np.int64(at) * width, width)
            leads[at] = norms[doubtful[top + at]]
        for at in range(size):
            own, next_best = least[at] + leads[at] + tie, second[at] + leads[at] - tie
            leads[at] = np.sqrt(max(0.0, next_best)) - np.sqrt(max(0.0, own))
        for at in range(size):
            if second[at] - least[at] <= tie:
                return -1
            row = doubtful[top + at]
            old = new = labels[row]
            if old == count or products[at, old] != least[at]:
                new, moves = np.uint32(products[at].argmin()), moves + 1
                for entry in range(starts[row], stops[row]):
                    sums[new, axes[entry]] += values[entry]
                for entry in range(starts[row], stops[row] if old < count else starts[row]):
                    sums[old, axes[entry]] -= values[entry]
            labels[row], expiry[row] = new, travel[new] + leads[at]
    return moves


@njit(cache=True, inline="always")
def _places(flags: np.ndarray, places: np.ndarray) -> int:
    """Writes where the flags are set, and counts them.

    A loop of its own, as some processors hold back every load until the place of the last store is known.
    """
    count = 0
    for at in range(len(flags)):
        places[np.uint64(count)] = at
        count += flags[at]
    return count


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
