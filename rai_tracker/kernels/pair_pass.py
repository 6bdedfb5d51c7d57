"""The one pass over all pairs of rows. It visits each pair once, in memory linear in the rows for any cluster count.

Rows are sorted by cluster and cut into stripes. A row sums its distances to each later cluster as it goes along, while
the columns sum theirs to the cluster that is passing, and settle when it ends.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numba import njit

from rai_tracker.kernels.distance_tally import Band, Tally, tally_tile
from rai_tracker.kernels.pairwise import TILE_COLUMNS, TILE_ROWS, PairwiseDistances, stripes
from rai_tracker.kernels.threads import in_order

_INSIDE, _OUTSIDE, _NEAREST, _UNSETTLED = range(4)


@dataclass(frozen=True, eq=False)
class PairSums:
    inside: np.ndarray
    """Each row's summed distance to its own cluster."""
    outside: np.ndarray
    """Each row's summed distance to all other rows."""
    nearest: np.ndarray
    """Each row's least mean distance to another cluster; infinite if there is none."""
    within: Tally
    across: Tally
    """Empty unless asked for."""


def by_cluster(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The order that sorts rows by cluster, and for each sorted row where its cluster starts and ends."""
    sizes = np.bincount(codes)
    ends = np.cumsum(sizes)
    return np.argsort(codes, kind="stable"), np.repeat(ends - sizes, sizes), np.repeat(ends, sizes)


def pair_sums(pairwise: PairwiseDistances, codes: np.ndarray, band: Band, tally_across: bool) -> PairSums:
    order, starts, ends = by_cluster(codes)
    tasks = _cluster_stripes(starts, ends)
    work = partial(_stripe_sums, pairwise.take(order), starts, ends, band, tally_across)
    total = _no_sums(len(codes))
    within, across = [], []
    for rows, sums, stripe_within, stripe_across in in_order(work, tasks):
        first, later = rows.start, total[:, rows.start :]
        for kind in (_INSIDE, _OUTSIDE, _UNSETTLED):
            later[kind] += sums[kind]
        np.minimum(later[_NEAREST], sums[_NEAREST], out=later[_NEAREST])
        if starts[first] < first and ends[first] == rows.stop:
            _settle(total, starts[first], len(codes), ends[first], ends[first] - starts[first])
        within.append(stripe_within)
        across.append(stripe_across)
    inside, outside, nearest = total[:_UNSETTLED, np.argsort(order)]
    return PairSums(inside, outside, nearest, Tally.joined(within), Tally.joined(across))


def _cluster_stripes(starts: np.ndarray, ends: np.ndarray) -> list[range]:
    """Each stripe is a part of one large cluster, or a run of whole small ones."""
    found: list[range] = []
    first = 0
    while first < len(ends):
        reach = first + TILE_ROWS
        stop = len(ends) if reach >= len(ends) else max(ends[first], starts[reach])
        found += stripes(first, stop)
        first = stop
    return found


def _no_sums(rows: int) -> np.ndarray:
    sums = np.zeros((4, rows))
    sums[_NEAREST] = np.inf
    return sums


def _stripe_sums(
    pairwise: PairwiseDistances, starts: np.ndarray, ends: np.ndarray, band: Band, tally_across: bool, rows: range
) -> tuple[range, np.ndarray, Tally, Tally]:
    """The sums and tallies of these rows' pairs with all later rows. Positions count from the stripe's first row."""
    starts, ends = starts[rows.start :] - rows.start, ends[rows.start :] - rows.start
    sums, running, scratch = _no_sums(len(ends)), np.zeros(len(rows)), np.empty(len(rows) * TILE_COLUMNS)
    spans = [(np.arange(1, len(rows) + 1), ends), (ends, np.full(len(rows), len(ends)))]
    below = [0, 0]
    found: list[list[np.ndarray]] = [[], []]
    for first, tile in pairwise.tiles(rows, len(pairwise)):
        column = first - rows.start
        _add_tile(tile, column, starts, ends, running, sums)
        for side, wanted in enumerate((column < ends[len(rows) - 1], tally_across)):
            if wanted:
                under, kept = tally_tile(tile, column, *spans[side], band.low, band.high, scratch)
                below[side] += under
                found[side].append(scratch[:kept].copy())
    return rows, sums, Tally.of(below[0], found[0]), Tally.of(below[1], found[1])


# Reordering the additions lets them vectorise. It changes no distance, and is the same on any number of threads.
@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _add_run(tile: np.ndarray, i: int, column: int, start: int, stop: int, sums: np.ndarray) -> float:
    total = 0.0
    for j in range(np.uint64(start), np.uint64(stop)):
        distance = tile[i, j - np.uint64(column)]
        sums[_UNSETTLED, j] += distance
        total += distance
    return total


@njit(cache=True, nogil=True, error_model="numpy")
def _add_tile(
    tile: np.ndarray, column: int, starts: np.ndarray, ends: np.ndarray, running: np.ndarray, sums: np.ndarray
) -> None:
    last = column + tile.shape[1]
    for i in range(tile.shape[0]):
        j = max(column, i + 1)
        while j < last:
            stop = min(ends[j], last)
            running[i] += _add_run(tile, i, column, j, stop, sums)
            if stop == ends[j]:
                if stop == ends[i]:
                    sums[_INSIDE, i] += running[i]
                else:
                    sums[_OUTSIDE, i] += running[i]
                    sums[_NEAREST, i] = min(sums[_NEAREST, i], running[i] / (stop - starts[j]))
                running[i] = 0.0
            j = stop
        if ends[i] == i + 1 and starts[i] >= 0:
            _settle(sums, column, last, ends[i], ends[i] - starts[i])


@njit(cache=True, nogil=True, error_model="numpy")
def _settle(sums: np.ndarray, start: int, stop: int, cluster_end: int, cluster_size: int) -> None:
    """Books the columns' distances to a cluster whose last row has passed."""
    for j in range(start, stop):
        if j < cluster_end:
            sums[_INSIDE, j] += sums[_UNSETTLED, j]
        else:
            sums[_OUTSIDE, j] += sums[_UNSETTLED, j]
            sums[_NEAREST, j] = min(sums[_NEAREST, j], sums[_UNSETTLED, j] / cluster_size)
        sums[_UNSETTLED, j] = 0.0
