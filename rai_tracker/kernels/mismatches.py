"""The number of categories in which two rows differ."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from rai_tracker.kernels.rulers import Ruler


@dataclass(frozen=True, eq=False)
class MismatchRuler(Ruler):
    def fill(self, tile: np.ndarray, row: int, column: int) -> None:
        by_axis = self.points[column : column + tile.shape[1]].T.copy()
        _count(tile, self.points[row : row + tile.shape[0]], by_axis, np.empty(tile.shape[1], self.points.dtype))


def mismatches(codes: np.ndarray) -> Ruler:
    """Of codes from 0 up. They are kept in short integers, so that one instruction compares many."""
    kind = np.min_scalar_type(max(int(codes.max(initial=0)), codes.shape[1], 2**8))
    return MismatchRuler(np.ascontiguousarray(codes, dtype=kind))


@njit(cache=True, nogil=True)
def _count(tile: np.ndarray, left: np.ndarray, right_by_axis: np.ndarray, counts: np.ndarray) -> None:
    for i in range(tile.shape[0]):
        for j in range(len(counts)):
            counts[j] = 0
        for axis in range(left.shape[1]):
            own = left[i, axis]
            for j in range(len(counts)):
                counts[j] += own != right_by_axis[axis, j]
        for j in range(len(counts)):
            tile[i, j] = counts[j]
