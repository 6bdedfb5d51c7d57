"""A fitted tree of thresholds, as plain arrays."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, kw_only=True, eq=False)
class ThresholdTree:
    """Node 0 is the root, and children come after their parent. A leaf has -1 for its children and its axis."""

    left: np.ndarray
    """The child for rows with `point[axis] <= threshold`."""
    right: np.ndarray
    axis: np.ndarray
    threshold: np.ndarray
    cluster: np.ndarray
    """Of each leaf."""

    def reached(self, points: np.ndarray) -> list[np.ndarray]:
        """Per node, the positions of the rows that reach it."""
        rows = [np.arange(len(points))] * len(self.left)
        for node in np.flatnonzero(self.left >= 0):
            is_low = points[rows[node], self.axis[node]] <= self.threshold[node]
            rows[self.left[node]], rows[self.right[node]] = rows[node][is_low], rows[node][~is_low]
        return rows

    def leaves(self, points: np.ndarray) -> np.ndarray:
        """Each row's leaf."""
        leaves, reached = np.empty(len(points), dtype=np.intp), self.reached(points)
        for leaf in np.flatnonzero(self.left < 0):
            leaves[reached[leaf]] = leaf
        return leaves
