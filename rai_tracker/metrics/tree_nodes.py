"""The nodes of scikit-learn's best-first `DecisionTreeClassifier`, without sorting every axis again in each."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rai_tracker.kernels.gini_splits import SortedAxes, among, best_thresholds, drawn_best

_EPSILON = np.finfo(float).eps


@dataclass(kw_only=True, eq=False)
class Node:
    number: int
    depth: int
    train: np.ndarray
    test: np.ndarray
    counts: np.ndarray
    """Training rows by class."""
    entries: SortedAxes | None = None
    axis: int = -1
    threshold: float = 0.0
    improvement: float = 0.0

    def __lt__(self, other: "Node") -> bool:
        return self.improvement > other.improvement


class Grower:
    def __init__(self, points: np.ndarray, axes: SortedAxes, classes: np.ndarray, seed: int) -> None:
        """`points` has single precision."""
        self._points, self._axes, self._classes = points, axes, classes
        self._class_count, self._order = int(classes.max()) + 1, np.arange(points.shape[1])
        self._state = np.array([np.random.RandomState(seed).randint(0, 2**31 - 1)], dtype=np.int64)
        self._made = self._trained_rows = 0

    def root(self, train: np.ndarray, test: np.ndarray) -> Node:
        self._trained_rows = len(train)
        return self._node(0, train, test, self._axes)

    def splits(self, root: Node) -> Iterator[tuple[Node, Node, Node]]:
        """Each parent with its two children, the best split first."""
        frontier = [root]
        while frontier:
            parent = heapq.heappop(frontier)
            entries, parent.entries = parent.entries, None
            if entries is None:
                continue
            train, test = (self._goes_left(parent, rows) for rows in (parent.train, parent.test))
            left = self._node(parent.depth + 1, parent.train[train], parent.test[test], entries)
            right = self._node(parent.depth + 1, parent.train[~train], parent.test[~test], entries)
            heapq.heappush(frontier, left)
            heapq.heappush(frontier, right)
            yield parent, left, right

    def _node(self, depth: int, train: np.ndarray, test: np.ndarray, inherited: SortedAxes) -> Node:
        """With its best split, if it has one."""
        node = Node(number=self._made, depth=depth, train=train, test=test, counts=self._counts(train))
        self._made += 1
        if (impurity := _gini(node.counts)) <= _EPSILON:
            return node
        is_kept = np.zeros(len(self._points), dtype=np.uint8)
        is_kept[train] = 1
        entries, (merits, cuts) = among(inherited, is_kept), np.empty((2, len(self._order)))
        best_thresholds(entries, self._classes, node.counts, np.empty(self._class_count), merits, cuts)
        if (axis := drawn_best(merits, self._order, self._state)) < 0:
            return node
        node.axis, node.threshold = axis, cuts[axis]
        left = self._counts(train[self._goes_left(node, train)])
        for side in (node.counts - left, left):
            impurity -= side.sum() / len(train) * _gini(side)
        if (improvement := len(train) / self._trained_rows * impurity) + _EPSILON >= 0:
            node.entries, node.improvement = entries, improvement
        return node

    def _goes_left(self, node: Node, rows: np.ndarray) -> np.ndarray:
        return self._points[:, node.axis][rows] <= np.float64(node.threshold)

    def _counts(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self._classes[rows], minlength=self._class_count).astype(float)


def _gini(counts: np.ndarray) -> float:
    return 1.0 - float(counts @ counts) / float(counts.sum()) ** 2
