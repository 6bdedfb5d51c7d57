"""Quadratic forms of rows that mostly equal one base row, as encoded categories do."""

import numpy as np
from numba import njit


@njit(cache=True, fastmath={"contract"})
def quadratic_forms(points: np.ndarray, base: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """(x - base)' M (x - base) for each row x and each symmetric M = `matrices[:, :, m]`, skipping the zeros."""
    axes, count = len(base), matrices.shape[2]
    forms = np.zeros((len(points), count))
    places, values = np.zeros(axes, np.uint32), np.zeros(axes)
    for row in range(len(points)):
        found = 0
        for axis in range(axes):
            places[found], values[found] = axis, points[row, axis] - base[axis]
            found += values[found] != 0
        for first in range(found):
            for second in range(first + 1):
                weight = values[first] * values[second] * (1 if first == second else 2)
                a, b = places[first], places[second]
                for m in range(count):
                    forms[row, m] += weight * matrices[a, b, m]
    return forms
