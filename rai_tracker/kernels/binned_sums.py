"""Sums over the rows below each cut of each axis, for growing trees."""

import numpy as np
from numba import njit

from rai_tracker.kernels.vector_steps import LINE_LANES, add_line, fetch

_ROWS_AHEAD = 4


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
def list_unusual(
    bins: np.ndarray, slots: np.ndarray, usual_bins: np.ndarray, ends: np.ndarray, listed: np.ndarray
) -> None:
    """Lists each row's `slots[axis, bin]` where that is not the axis's usual bin. `ends[0]` stays 0."""
    end = np.uint64(0)
    for row in range(len(bins)):
        for axis in range(bins.shape[1]):
            listed[end] = slots[axis, bins[row, axis]]  # Written either way, as a branch could not be predicted.
            end += np.uint64(bins[row, axis] != usual_bins[axis])
        ends[row + 1] = end


@njit(cache=True, nogil=True)
def sum_up_to(
    rows: np.ndarray,
    ends: np.ndarray,
    listed: np.ndarray,
    usual_slots: np.ndarray,
    last_slots: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fills each slot of the zeroed `sums` with the sum of `values` over the `rows` in that bin or a lower one.

    The last line takes the total. Each axis's usual bin is found by subtraction from it, so the zeros of encoded
    categories cost nothing.
    """
    total, width = len(sums) - 1, values.shape[1]
    for at, row in enumerate(rows):
        soon = rows[min(at + _ROWS_AHEAD, len(rows) - 1)]
        for column in range(0, width, LINE_LANES):
            fetch(values, soon * width + column)
        add_line(sums, total, values, row)
        for entry in range(ends[row], ends[row + 1]):
            add_line(sums, listed[entry], values, row)
    first, rest = 0, np.empty((1, width))
    for axis, last in enumerate(last_slots):
        for slot in range(first + 1, last + 1):
            add_line(sums, slot, sums, slot - 1)
        for column in range(width):
            rest[0, column] = sums[total, column] - sums[last, column]
        for slot in range(usual_slots[axis], last + 1):
            add_line(sums, slot, rest, 0)
        first = last + 1
