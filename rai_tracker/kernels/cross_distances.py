"""Distances between two sets of rows, summed in SciPy's order so that ties fall as they do there."""

import numpy as np
from numba import njit

_TILE = 128


@njit(cache=True)
def cross_distances(first: np.ndarray, second: np.ndarray, manhattan: bool) -> np.ndarray:
    """The Euclidean or Manhattan distance from each row of `first` to each row of `second`.

    A transposed tile of `second` stays in cache, and lets vector instructions work on several pairs at once.
    """
    axes = first.shape[1]
    padded = (axes + 3) // 4 * 4
    distances = np.empty((len(first), len(second)))
    tile, point, sums = np.zeros((padded, _TILE)), np.zeros(padded), np.zeros(_TILE)
    for start in range(0, len(second), _TILE):
        width = min(_TILE, len(second) - start)
        for column in range(width):
            for axis in range(axes):
                tile[axis, column] = second[start + column, axis]
        for row in range(len(first)):
            for axis in range(axes):
                point[axis] = first[row, axis]
            for column in range(_TILE):
                sums[column] = 0.0
            for axis in range(0, padded, 4):
                w, x, y, z = point[axis], point[axis + 1], point[axis + 2], point[axis + 3]
                for column in range(width):
                    a, b = w - tile[axis, column], x - tile[axis + 1, column]
                    c, d = y - tile[axis + 2, column], z - tile[axis + 3, column]
                    if manhattan:
                        sums[column] = sums[column] + abs(a) + abs(b) + abs(c) + abs(d)
                    else:
                        sums[column] = sums[column] + a * a + b * b + c * c + d * d
            found = distances[row, start:]
            for column in range(width):
                found[column] = sums[column] if manhattan else np.sqrt(sums[column])
    return distances
