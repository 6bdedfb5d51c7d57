"""One best-first tree, read as every smaller one: the tree of L leaves is its first 2L - 1 nodes."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from rai_tracker.data.dataset import Dataset
from rai_tracker.kernels.gini_splits import SortedAxes, sorted_axes
from rai_tracker.kernels.sparse import typical_row
from rai_tracker.metrics.contract import Tree, Undefined
from rai_tracker.metrics.tree_nodes import Grower


@dataclass(frozen=True, kw_only=True, eq=False)
class Growth:
    """Entry i of each measure describes the tree after i splits, which has i + 1 leaves."""

    parents: np.ndarray
    """The node of each split."""
    axes: np.ndarray
    thresholds: np.ndarray
    predicted: np.ndarray
    """The class of each node."""
    rows: np.ndarray
    depth: np.ndarray
    features: np.ndarray
    path: np.ndarray
    accuracy: np.ndarray
    mean_recall: np.ndarray

    def pruned(self, splits: int, labels: np.ndarray) -> Tree:
        """The tree after this many splits, with each class shown as its entry in `labels`."""
        count, parents = 2 * splits + 1, self.parents[:splits]
        (left, right, axis), threshold = np.full((3, count), -1), np.zeros(count)
        left[parents], right[parents] = np.arange(1, count, 2), np.arange(2, count, 2)
        axis[parents], threshold[parents] = self.axes[:splits], self.thresholds[:splits]
        return Tree(
            left=left,
            right=right,
            axis=axis,
            threshold=threshold,
            cluster=labels[self.predicted[:count]],
            rows=self.rows[:count].copy(),
            accuracy=float(self.accuracy[splits]),
        )


def grow(
    dataset: Dataset,
    classes: np.ndarray,
    most_classes: int,
    train: np.ndarray,
    test: np.ndarray,
    leaves: int,
    seed: int,
) -> Growth:
    """The classes past `most_classes` are learned as one."""
    grower = Grower(*dataset.derive(_single_precision), np.minimum(classes, most_classes - 1).astype(np.uint32), seed)
    nodes = [grower.root(train, test)]
    splits = list(islice(grower.splits(nodes[0]), leaves - 1))
    nodes += [child for _, *children in splits for child in children]
    parents, axes = (np.array([getattr(parent, name) for parent, *_ in splits], int) for name in ("number", "axis"))
    predicted, rows = np.array([node.counts.argmax() for node in nodes]), np.array([len(node.train) for node in nodes])

    def over_leaves(by_node: np.ndarray) -> np.ndarray:
        return np.cumsum(np.r_[by_node[0], by_node[1::2] + by_node[2::2] - by_node[parents]])

    hits = np.array([np.count_nonzero(classes[node.test] == own) for node, own in zip(nodes, predicted, strict=True)])
    class_sizes = np.bincount(classes[test], minlength=predicted.max() + 1)
    is_new_feature = np.zeros(len(parents) + 1, dtype=int)
    is_new_feature[np.unique(axes, return_index=True)[1] + 1] = 1
    recalls = over_leaves(hits / np.maximum(class_sizes[predicted], 1))
    return Growth(
        parents=parents,
        axes=axes,
        thresholds=np.array([parent.threshold for parent, *_ in splits]),
        predicted=predicted,
        rows=rows,
        depth=np.maximum.accumulate([node.depth for node in nodes[::2]]),
        features=np.cumsum(is_new_feature),
        path=np.cumsum(rows)[::2] / len(train),
        accuracy=over_leaves(hits) / len(test),
        # Rounded, so that equal recalls reached through different sums stay tied.
        mean_recall=np.round(recalls / np.count_nonzero(class_sizes), 12),
    )


def _single_precision(dataset: Dataset) -> tuple[np.ndarray, SortedAxes]:
    """As scikit-learn's trees read the points."""
    with np.errstate(over="ignore"):
        points = dataset.points.astype(np.float32, order="F")
    if not np.isfinite(points).all():
        raise Undefined("a value is too large for a tree; scale the largest columns down")
    return points, sorted_axes(points, typical_row(points)[0])
