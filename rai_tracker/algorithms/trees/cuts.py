"""The cuts that a tree may make, and what lies on either side of each."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from rai_tracker.kernels.binned_sums import bin_rows, list_unusual, sum_up_to
from rai_tracker.kernels.sparse import aligned_zeros, padded
from rai_tracker.kernels.vector_steps import LINE_LANES

_MOST_BINS, _FEWEST_BINS, _BINS_IN_ALL = 96, 8, 16_384
_SURVEYED_ROWS = 1000
_OUTLYING_SHARE = 0.004
_MOST_ADDITIONS = 2_500
"""Per row. Past this, the cost is measured along principal components."""
_COMPONENTS = 32


class Sums(NamedTuple):
    """Of one set of rows, or of many along the leading axes."""

    points: np.ndarray
    rows: np.ndarray
    groups: np.ndarray


@dataclass(eq=False)
class Region:
    """The rows of one node."""

    rows: np.ndarray
    total: np.ndarray
    below: np.ndarray
    """Per cut, the part of `total` that lies at or under it."""
    halves: dict[int, tuple["Region", "Region"]] = field(default_factory=dict)


class Cuts:
    """An even grid on each axis. Quantiles would put every cut among the rows, and none in a gap between clusters."""

    def __init__(self, points: np.ndarray, members: np.ndarray) -> None:
        rows, width = points.shape
        count = int(np.clip(_BINS_IN_ALL // width, _FEWEST_BINS, _MOST_BINS))
        surveyed = points[:: -(-rows // _SURVEYED_ROWS)]
        ordered, outlying = np.sort(surveyed, axis=0), int(_OUTLYING_SHARE * len(surveyed))
        low, high = ordered[outlying], ordered[-1 - outlying]
        # Powers of two, so that the grid stays where it is when a refit omits some rows.
        steps = np.exp2(np.ceil(np.log2(np.where(high > low, high - low, 1.0) / (count - 3))))
        lows = (np.floor(low / steps) - 1) * steps
        self._bins, occupied = np.empty((rows, width), np.uint8), np.zeros((width, count), bool)
        bin_rows(points, lows, steps, self._bins, occupied)
        usual_bins = np.sort(self._bins[:: -(-rows // _SURVEYED_ROWS)], axis=0)[len(surveyed) // 2]
        slots = occupied.cumsum(dtype=np.int32).reshape(occupied.shape) - 1
        ends, listed = np.zeros(rows + 1, np.uint64), np.empty(rows * width + 1, np.uint32)
        list_unusual(self._bins, slots, usual_bins, ends, listed)
        self._bins = np.asfortranarray(self._bins)  # From here on, they are read an axis at a time.
        self._slots = ends, listed, slots[np.arange(width), usual_bins], slots[:, -1].copy()
        self.axes, self._last_bins = np.nonzero(occupied)

        mean = surveyed.mean(axis=0)
        unusual_axes = np.count_nonzero(surveyed != ordered[len(surveyed) // 2]) / len(surveyed)
        if unusual_axes * width > _MOST_ADDITIONS:
            components = randomized_svd(surveyed - mean, _COMPONENTS, n_iter=2, random_state=0)[2].T
            points, mean = points @ components, mean @ components
        self._width, self._end = points.shape[1], points.shape[1] + 1 + members.shape[1]
        self._values = aligned_zeros(rows, padded(self._end, LINE_LANES))
        np.subtract(points, mean, out=self._values[:, : self._width])
        self._values[:, self._width], self._values[:, self._width + 1 : self._end] = 1, members
        self.whole = self._region(np.arange(rows))

    def sums(self, values: np.ndarray) -> Sums:
        """The parts of a region's `total` or `below`."""
        return Sums(values[..., : self._width], values[..., self._width], values[..., self._width + 1 : self._end])

    def halves(self, region: Region, cut: int) -> tuple[Region, Region]:
        """The rows at or under a cut, and those over it."""
        if cut not in region.halves:
            is_low = self._bins[:, self.axes[cut]].take(region.rows) <= self._last_bins[cut]
            low, high = region.rows.compress(is_low), region.rows.compress(~is_low)
            small = self._region(min(low, high, key=len))
            large = Region(high if small.rows is low else low, region.total - small.total, region.below - small.below)
            region.halves[cut] = (small, large) if small.rows is low else (large, small)
        return region.halves[cut]

    def _region(self, rows: np.ndarray) -> Region:
        sums = aligned_zeros(len(self.axes) + 1, self._values.shape[1])
        sum_up_to(rows, *self._slots, self._values, sums)
        return Region(rows, sums[-1], sums[:-1])
