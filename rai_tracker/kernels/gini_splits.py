"""The best split of a decision tree's node, with scikit-learn's arithmetic and its random order among ties.

Each axis is sorted once, and its median value is left out: of an encoded category that is nearly every row.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

_SAME = np.float32(1e-7)
"""scikit-learn does not split between values this close."""


class SortedAxes(NamedTuple):
    edges: np.ndarray
    """Where each axis' entries start."""
    rows: np.ndarray
    values: np.ndarray
    usual: np.ndarray
    """Per axis, the value of every row that has no entry."""


def sorted_axes(points: np.ndarray, usual: np.ndarray) -> SortedAxes:
    """In single precision, which `points` has already."""
    rows, values = [], []
    for axis, value in zip(points.T, usual, strict=True):
        differing = np.flatnonzero(axis != value).astype(np.uint32)
        rows.append(differing[np.argsort(axis[differing])])
        values.append(axis[rows[-1]])
    return SortedAxes(np.cumsum([0, *map(len, rows)]), np.concatenate(rows), np.concatenate(values), usual)


def among(axes: SortedAxes, is_kept: np.ndarray) -> SortedAxes:
    """The entries of the rows that are marked."""
    edges, rows, values = (np.empty_like(part) for part in axes[:3])
    _copy_kept(axes, is_kept, edges, rows, values)
    return SortedAxes(edges, rows[: edges[-1]].copy(), values[: edges[-1]].copy(), axes.usual)


@njit(cache=True)
def _copy_kept(axes: SortedAxes, is_kept: np.ndarray, edges: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    old_edges, old_rows, old_values, _ = axes
    end = edges[0] = np.uint64(0)
    for axis in range(len(edges) - 1):
        for entry in range(np.uint64(old_edges[axis]), np.uint64(old_edges[axis + 1])):
            rows[end], values[end] = old_rows[entry], old_values[entry]
            end += np.uint64(is_kept[old_rows[entry]])
        edges[axis + 1] = end


@njit(cache=True, error_model="numpy")
def best_thresholds(
    axes: SortedAxes, classes: np.ndarray, counts: np.ndarray, passed: np.ndarray, merits: np.ndarray, cuts: np.ndarray
) -> None:
    """Per axis, the merit and threshold of its best split: minus infinity if it has none, and NaN if it is constant."""
    edges, rows, values, usual = axes
    size = squares = 0.0
    for count in counts:
        size, squares = size + count, squares + count * count
    for axis in range(len(usual)):
        start, stop, middle = edges[axis], edges[axis + 1], usual[axis]
        has_usual = stop - start < size
        lowest = highest = middle if has_usual else values[start]
        if stop > start:
            lowest, highest = min(lowest, values[start]), max(highest, values[stop - 1])
        merits[axis] = np.nan if highest <= lowest + _SAME else -np.inf
        # Up from the lowest entry as far as the rows without one, then down from the highest.
        turn = start if has_usual else stop
        while turn < stop and values[turn] < middle:
            turn += 1
        for step in range(1, -2 if merits[axis] < 0 else 1, -2):
            entry, last = (start, turn - 1) if step > 0 else (stop - 1, turn)
            best, cut, near, near_squares, far_squares = -np.inf, 0.0, 0.0, 0.0, squares
            for own in range(len(passed)):
                passed[own] = 0.0
            while (last - entry) * step >= 0:
                own, value = classes[rows[entry]], values[entry]
                near_squares += 2 * passed[own] + 1
                far_squares -= 2 * (counts[own] - passed[own]) - 1
                passed[own] += 1
                near += 1
                following = values[entry + step] if entry != last else middle if has_usual else value
                entry += step
                if max(value, following) > min(value, following) + _SAME:
                    far = size - near
                    merit = -far * (1.0 - far_squares / (far * far)) - near * (1.0 - near_squares / (near * near))
                    if merit > best or (merit == best and step < 0):
                        best, cut = merit, value / 2.0 + following / 2.0
            if best > merits[axis]:
                merits[axis], cuts[axis] = best, cut


@njit(cache=True)
def drawn_best(merits: np.ndarray, order: np.ndarray, state: np.ndarray) -> int:
    """The first axis of the highest merit, or -1, as scikit-learn draws them. Moves `order` and its generator on."""
    best, highest, constants, undrawn = -1, -np.inf, 0, len(order)
    while undrawn > constants:
        bits = state[0] or 1
        bits = (bits ^ (bits << 13)) & 0xFFFFFFFF
        bits ^= bits >> 17
        state[0] = (bits ^ (bits << 5)) & 0xFFFFFFFF
        drawn = constants + state[0] % 2**31 % (undrawn - constants)
        axis = order[drawn]
        if np.isnan(merits[axis]):
            order[drawn], order[constants] = order[constants], axis
            constants += 1
        else:
            undrawn -= 1
            order[drawn], order[undrawn] = order[undrawn], axis
            if merits[axis] > highest:
                best, highest = axis, merits[axis]
    return best
