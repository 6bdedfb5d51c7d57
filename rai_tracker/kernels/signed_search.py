"""Local search for correlation clustering."""

import numpy as np
from numba import njit


@njit(cache=True)
def settle(signs: np.ndarray, labels: np.ndarray, order: np.ndarray) -> None:
    """Moves one node at a time to its best cluster, or to one of its own, until no move removes a disagreement.

    `signs` is symmetric, 1 or -1 with a diagonal of 0. `labels` lie below the number of nodes and change in place.
    """
    n = len(labels)
    pull = labels.copy()
    moved = True
    while moved:
        moved = False
        for node in order:
            for cluster in range(n):
                pull[cluster] = 0
            for other in range(n):
                pull[labels[other]] += signs[node, other]
            for cluster in range(n):
                if pull[cluster] > pull[labels[node]]:
                    labels[node], moved = cluster, True
