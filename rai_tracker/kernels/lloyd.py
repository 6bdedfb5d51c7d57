"""The steps of k-means, on rows that are stored without their zeros.

Rows gain a last axis that is always 1, and a centre c is the column (-2c, |c|²) of a table. Their product plus the
row's squared norm is then a squared distance. The table's width is a multiple of `LANES`.
"""

import numpy as np
from numba import njit

from rai_tracker.kernels.sparse import SparseRows, multiplier

LANES = 8
_multiply = multiplier(LANES)


@njit(cache=True)
def try_seeds(
    rows: SparseRows, table: np.ndarray, closest: np.ndarray, lowered: np.ndarray, products: np.ndarray
) -> None:
    """Fills `lowered[seed]` with each row's squared distance to its closest centre, were that seed added."""
    starts, axes, values, norms = rows
    for row in range(len(norms)):
        for column in range(0, table.shape[1], LANES):
            _multiply(axes, values, starts[row], starts[row + 1], table, column, products)
        norm, before = norms[row], closest[row]
        for seed in range(len(lowered)):
            lowered[seed, row] = min(products[seed] + norm, before)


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
    starts, axes, values, norms = rows
    count = len(sums)
    doubts = moves = 0
    for row in range(len(labels)):
        doubtful[np.uint64(doubts)] = row
        doubts += expiry[row] <= travel[labels[row]]
    for doubt in range(doubts):
        row = doubtful[doubt]
        start, stop = starts[row], starts[row + np.uint32(1)]
        for column in range(0, table.shape[1], LANES):
            _multiply(axes, values, start, stop, table, column, products)
        least = second = np.inf
        for cluster in range(count):
            second = min(second, max(least, products[cluster]))
            least = min(least, products[cluster])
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
