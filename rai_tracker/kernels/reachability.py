"""HDBSCAN's spanning tree on some rows of a distance matrix, which need not be copied out."""

import numpy as np
from numba import njit

from rai_tracker.kernels.merging import first_least

_RUN = 32


def reachability_tree(distances: np.ndarray, members: np.ndarray, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """The places in `members` in the order in which Prim's algorithm takes them, and what each after the first costs.

    A pair costs its distance, or more if that of either row to its nearest `neighbours` is. A row is its own first.
    """
    cores = np.full(len(distances), np.inf)
    gone = cores.copy()
    gone[members] = 0
    _core_distances(distances, members, gone, np.empty(neighbours), cores)
    order, costs = np.full(len(members), members[0]), np.empty(len(members) - 1)
    _span(distances, cores, np.full(len(distances), np.inf), order, costs)
    return members.searchsorted(order), costs


@njit(cache=True)
def _core_distances(
    distances: np.ndarray, members: np.ndarray, gone: np.ndarray, nearest: np.ndarray, cores: np.ndarray
) -> None:
    for row in members:
        nearest[:] = np.inf
        for first in range(0, len(gone), _RUN):
            # Counting vectorises, so only the rare runs with a nearer row are read twice.
            start, length, reach, nearer = np.uint64(first), np.uint64(min(_RUN, len(gone) - first)), nearest[-1], 0
            for step in range(length):
                nearer += distances[row, start + step] < reach
            for other in range(first, first + np.int64(length) if nearer else first):
                distance, place = distances[row, other] + gone[other], len(nearest) - 1
                if distance < nearest[place]:
                    while place and distance < nearest[place - 1]:
                        nearest[place] = nearest[place - 1]
                        place -= 1
                    nearest[place] = distance
        cores[row] = nearest[-1]


@njit(cache=True)
def _span(distances: np.ndarray, cores: np.ndarray, near: np.ndarray, order: np.ndarray, costs: np.ndarray) -> None:
    """A row that is taken, or left out, is out of reach: its core distance is infinite."""
    for step in range(len(costs)):
        row = order[step]
        own, line, cores[row], near[row] = cores[row], distances[row], np.inf, np.inf
        for other in range(len(near)):
            near[other] = min(near[other], max(max(own, cores[other]), line[other]))
        order[step + 1] = first_least(near)
        costs[step] = near[order[step + 1]]
