"""Dijkstra's search from many nodes at once, which stops when it has found enough."""

import heapq

import numpy as np
from numba import njit
from scipy.sparse import csr_array


def least_depths(graph: csr_array, sources: np.ndarray, targets: np.ndarray, count: int) -> np.ndarray:
    """Each target's distance from the nearest source. Beyond the `count` nearest targets, it may be too high."""
    depths, is_target = np.full(graph.shape[0], np.inf), np.zeros(graph.shape[0], bool)
    depths[sources], is_target[targets] = 0, True
    _search(graph.indptr, graph.indices, graph.data, sources, is_target, count, depths)
    return depths[targets]


@njit(cache=True)
def _search(
    starts: np.ndarray,
    ends: np.ndarray,
    lengths: np.ndarray,
    sources: np.ndarray,
    is_target: np.ndarray,
    count: int,
    depths: np.ndarray,
) -> None:
    for source in sources:
        for edge in range(starts[source], starts[source + 1]):
            depths[ends[edge]] = min(depths[ends[edge]], lengths[edge])
    waiting = [(depths[node], np.int64(node)) for node in range(len(depths)) if 0 < depths[node] < np.inf]
    heapq.heapify(waiting)
    while waiting and count:
        depth, node = heapq.heappop(waiting)
        if depth > depths[node]:
            continue
        count -= is_target[node]
        for edge in range(starts[node], starts[node + 1]):
            end, further = np.int64(ends[edge]), depths[node] + lengths[edge]
            if further < depths[end]:
                depths[end] = further
                heapq.heappush(waiting, (further, end))
