"""Sums over the rows below each cut of each axis, for growing trees."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def bin_rows(points: np.ndarray, lows: np.ndarray, steps: np.ndarray, bins: np.ndarray, occupied: np.ndarray) -> None:
    """Fills `bins` (rows by axes) and `occupied` (axes by bins). Values beyond the grid join its end bins."""
    last = occupied.shape[1] - 1.0
    for row in range(len(points)):
        for axis in range(points.shape[1]):
            bins[row, axis] = np.uint8(min(max((points[row, axis] - lows[axis]) / steps[axis], 0.0), last))
        for axis in range(points.shape[1]):
            occupied[axis, bins[row, axis]] = True


@njit(cache=True, nogil=True)
def sum_up_to(
    rows: np.ndarray,
    bins: np.ndarray,
    slots: np.ndarray,
    usual_bins: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
    total: np.ndarray,
) -> None:
    """Fills the zeroed `sums[slots[axis, bin]]` with the sum of `values` over the `rows` in that bin or a lower one.

    Each axis's usual bin is found by subtraction from `total`, so the zeros of encoded categories cost nothing.
    """
    width = values.shape[1]
    for row in rows:
        for column in range(width):
            total[column] += values[row, column]
        for axis in range(bins.shape[1]):
            if bins[row, axis] != usual_bins[axis]:
                slot = slots[axis, bins[row, axis]]
                for column in range(width):
                    sums[slot, column] += values[row, column]
    first = 0
    for axis in range(bins.shape[1]):
        usual, last = slots[axis, usual_bins[axis]], slots[axis, -1]
        for slot in range(first + 1, last + 1):
            for column in range(width):
                sums[slot, column] += sums[slot - 1, column]
        for slot in range(usual, last + 1):
            for column in range(width):
                sums[slot, column] += total[column] - sums[last, column]
        first = last + 1
