"""One best-first tree, read as every smaller one: the tree of L leaves is its first 2L - 1 nodes."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from rai_tracker.metrics.contract import Tree


@dataclass(frozen=True, kw_only=True, eq=False)
class Growth:
    """Entry i of each measure describes the tree after i splits, which has i + 1 leaves."""

    model: DecisionTreeClassifier
    predicted: np.ndarray
    """The class of each node."""
    depth: np.ndarray
    features: np.ndarray
    path: np.ndarray
    accuracy: np.ndarray
    mean_recall: np.ndarray

    def pruned(self, splits: int, labels: np.ndarray) -> Tree:
        """The tree after this many splits, with each class shown as its entry in `labels`."""
        grown, count = self.model.tree_, 2 * splits + 1
        is_split = (grown.children_left[:count] > 0) & (grown.children_left[:count] < count)
        return Tree(
            left=np.where(is_split, grown.children_left[:count], -1),
            right=np.where(is_split, grown.children_right[:count], -1),
            axis=np.where(is_split, grown.feature[:count], -1),
            threshold=np.where(is_split, grown.threshold[:count], 0.0),
            cluster=labels[self.predicted[:count]],
            rows=grown.n_node_samples[:count].copy(),
            accuracy=float(self.accuracy[splits]),
        )


def grow(
    train: np.ndarray, train_classes: np.ndarray, test: np.ndarray, test_classes: np.ndarray, leaves: int, seed: int
) -> Growth:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        model = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=seed).fit(train, train_classes)
    grown = model.tree_
    predicted = model.classes_[grown.value[:, 0].argmax(axis=1)]
    parents = np.flatnonzero(grown.children_left > 0)
    parents = parents[np.argsort(grown.children_left[parents])]

    def over_leaves(by_node: np.ndarray) -> np.ndarray:
        return np.cumsum(np.r_[by_node[0], by_node[1::2] + by_node[2::2] - by_node[parents]])

    rows, visited = model.decision_path(test).nonzero()
    right = test_classes[rows] == predicted[visited]
    class_sizes = np.bincount(test_classes)
    hits = np.bincount(visited[right], minlength=len(predicted))
    recalls = np.bincount(visited[right], 1 / class_sizes[test_classes[rows[right]]], minlength=len(predicted))
    is_new_feature = np.zeros(len(parents) + 1, dtype=int)
    is_new_feature[np.unique(grown.feature[parents], return_index=True)[1] + 1] = 1
    return Growth(
        model=model,
        predicted=predicted,
        depth=np.maximum.accumulate(grown.compute_node_depths()[::2] - 1),
        features=np.cumsum(is_new_feature),
        path=np.cumsum(grown.n_node_samples)[::2] / len(train),
        accuracy=over_leaves(hits) / len(test),
        # Rounded, so that equal recalls reached through different sums stay tied.
        mean_recall=np.round(over_leaves(recalls) / np.count_nonzero(class_sizes), 12),
    )
