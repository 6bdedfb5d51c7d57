"""DBSCAN's clusters from one pass over the close pairs, without keeping them."""

import numpy as np
from numba import njit


@njit(cache=True, inline="always")
def _root(parents: np.ndarray, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@njit(cache=True)
def _join(parents: np.ndarray, first: int, second: int) -> None:
    first, second = _root(parents, first), _root(parents, second)
    parents[max(first, second)] = min(first, second)


@njit(cache=True)
def link(close: np.ndarray, top: int, left: int, counts: np.ndarray, waiting: np.ndarray, parents: np.ndarray) -> None:
    """Takes in the pairs above the diagonal of a tile of `close`, whose corner is the pair (`top`, `left`).

    A row is a core row once its neighbours overflow its line of `waiting`. Two core rows are joined at once; any
    other pair waits in the line of a row that is not yet one.
    """
    room = waiting.shape[1]
    for row in range(top, top + len(close)):
        for other in range(max(left, row + 1), left + close.shape[1]):
            if not close[row - top, other - left]:
                continue
            if counts[row] < room:
                waiting[row, counts[row]] = other
            if counts[other] < room:
                waiting[other, counts[other]] = row
            if min(counts[row], counts[other]) >= room and parents[row] != parents[other]:
                _join(parents, row, other)
            counts[row] += 1
            counts[other] += 1


@njit(cache=True)
def first_core_rows(core: np.ndarray, counts: np.ndarray, waiting: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Per row, the first core row of its cluster, or -1. A row between two clusters joins the earlier one."""
    for row in range(len(core)):
        for other in waiting[row, : counts[row]]:
            if core[row] and core[other]:
                _join(parents, row, np.int64(other))
    firsts = np.empty(len(core), np.int64)
    for row in range(len(core)):
        firsts[row] = _root(parents, row) if core[row] else -1
        for other in waiting[row, : 0 if core[row] else counts[row]]:
            if core[other] and not 0 <= firsts[row] <= _root(parents, other):
                firsts[row] = _root(parents, other)
    return firsts
