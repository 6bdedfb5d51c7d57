"""One best-first tree, read as every smaller one: the tree of L leaves is its first 2L - 1 nodes."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from rai_tracker.data.dataset import Dataset
from rai_tracker.metrics.contract import Tree, Undefined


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
    points, is_trained = dataset.derive(_single_precision), np.bincount(train, minlength=len(classes))
    model = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # That so many classes look like a regression.
        # Weights of 0 hold rows out without a copy of the others.
        tree = model.fit(points, np.minimum(classes, most_classes - 1), sample_weight=is_trained).tree_
    parents = np.flatnonzero(tree.children_left > 0)
    parents = parents[np.argsort(tree.children_left[parents])]
    axes, rows = tree.feature[parents], tree.n_node_samples
    predicted = model.classes_[tree.value[:, 0].argmax(axis=1)]

    def over_leaves(by_node: np.ndarray) -> np.ndarray:
        return np.cumsum(np.r_[by_node[0], by_node[1::2] + by_node[2::2] - by_node[parents]])

    visitors, nodes = model.decision_path(points[test]).nonzero()
    hits = np.bincount(nodes, classes[test][visitors] == predicted[nodes], tree.node_count)
    class_sizes = np.bincount(classes[test], minlength=predicted.max() + 1)
    is_new_feature = np.zeros(len(parents) + 1, dtype=int)
    is_new_feature[np.unique(axes, return_index=True)[1] + 1] = 1
    recalls = over_leaves(hits / np.maximum(class_sizes[predicted], 1))
    return Growth(
        parents=parents,
        axes=axes,
        thresholds=tree.threshold[parents],
        predicted=predicted,
        rows=rows,
        depth=np.maximum.accumulate(tree.compute_node_depths()[::2] - 1),
        features=np.cumsum(is_new_feature),
        path=np.cumsum(rows)[::2] / len(train),
        accuracy=over_leaves(hits) / len(test),
        # Rounded, so that equal recalls reached through different sums stay tied.
        mean_recall=np.round(recalls / np.count_nonzero(class_sizes), 12),
    )


def _single_precision(dataset: Dataset) -> np.ndarray:
    """As scikit-learn's trees read the points."""
    with np.errstate(over="ignore"):
        points = dataset.points.astype(np.float32, order="F")
    if not np.isfinite(points).all():
        raise Undefined("a value is too large for a tree; scale the largest columns down")
    return points
