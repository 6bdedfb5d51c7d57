"""The one pass over all pairs of rows. It visits each pair once, in memory linear in the rows for any cluster count.

Rows are sorted by cluster and cut into stripes. A row sums its distances to each later cluster as it goes along, while
the columns sum theirs to the cluster that is passing, and settle when it ends.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numba import njit

from rai_tracker.kernels.closest_pairs import Cut
from rai_tracker.kernels.pairwise import TILE_ROWS, PairwiseDistances, stripes
from rai_tracker.kernels.threads import in_order

_INSIDE, _OUTSIDE, _NEAREST, _UNSETTLED = range(4)


@dataclass(frozen=True, eq=False)
class MeanDistances:
    """For each row: to the rest of its cluster, to all other rows, and to the nearest other cluster."""

    inside: np.ndarray
    outside: np.ndarray
    nearest: np.ndarray
    """Infinite if there is no other cluster."""
    alone: np.ndarray
    """Whether the row is a cluster by itself."""
    closest_together: float
    """The share of the closest pairs that lie within a cluster."""


def by_cluster(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The order that sorts rows by cluster, and for each sorted row where its cluster starts and ends."""
    sizes = np.bincount(codes)
    ends = np.cumsum(sizes)
    return np.argsort(codes, kind="stable"), np.repeat(ends - sizes, sizes), np.repeat(ends, sizes)


def mean_distances(pairwise: PairwiseDistances, codes: np.ndarray, cut: Cut) -> MeanDistances:
    order, starts, ends = by_cluster(codes)
    work = partial(_stripe_sums, pairwise.take(order), starts, ends, cut)
    total, together = _no_sums(len(codes)), 0.0
    for rows, sums, closest in in_order(work, _cluster_stripes(starts, ends)):
        first, later = rows.start, total[:, rows.start :]
        for kind in (_INSIDE, _OUTSIDE, _UNSETTLED):
            later[kind] += sums[kind]
        np.minimum(later[_NEAREST], sums[_NEAREST], out=later[_NEAREST])
        if starts[first] < first and ends[first] == rows.stop:
            _settle(total, starts[first], len(codes), ends[first], ends[first] - starts[first])
        together += closest
    (inside, outside, nearest), sizes = total[:_UNSETTLED, np.argsort(order)], np.bincount(codes)[codes]
    return MeanDistances(
        inside=inside / np.maximum(sizes - 1, 1),
        outside=outside / np.maximum(len(sizes) - sizes, 1),
        nearest=nearest,
        alone=sizes == 1,
        closest_together=together / cut.pairs,
    )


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
    pairwise: PairwiseDistances, starts: np.ndarray, ends: np.ndarray, cut: Cut, rows: range
) -> tuple[range, np.ndarray, float]:
    """Of these rows' pairs with all later rows: the sums, and how many of the closest lie within a cluster."""
    starts, ends = starts[rows.start :] - rows.start, ends[rows.start :] - rows.start
    sums, running, closest = _no_sums(len(ends)), np.zeros(len(rows)), 0.0
    for first, tile in pairwise.tiles(rows, len(pairwise)):
        closer, reached = _add_tile(tile, first - rows.start, starts, ends, cut.low, cut.high, running, sums)
        closest += closer + (reached - closer) * cut.tie_weight
    return rows, sums, closest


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
    tile: np.ndarray,
    column: int,
    starts: np.ndarray,
    ends: np.ndarray,
    low: float,
    high: float,
    running: np.ndarray,
    sums: np.ndarray,
) -> tuple[int, int]:
    """Also counts the distances within a cluster that are under `low`, and those up to `high`."""
    last, closer, reached = column + tile.shape[1], 0, 0
    for i in range(tile.shape[0]):
        j = max(column, i + 1)
        for at in range(np.uint64(j - column), np.uint64(max(min(ends[i], last) - column, 0))):
            closer += tile[i, at] < low
            reached += tile[i, at] <= high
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
    return closer, reached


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
