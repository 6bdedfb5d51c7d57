"""How well a small decision tree restates the clusters."""

import warnings
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveInt
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.dataset import Dataset
from rai_tracker.metrics.contract import (
    CheckedMetric,
    Fraction,
    Measurement,
    Positive,
    Several,
    Tree,
    Undefined,
    clipped,
    neutral_codes,
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Growth:
    """One best-first tree, read as every smaller one. Entry i of each measure describes its first i splits."""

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
        tree, count = self.model.tree_, 2 * splits + 1
        is_split = (tree.children_left[:count] > 0) & (tree.children_left[:count] < count)
        return Tree(
            left=np.where(is_split, tree.children_left[:count], -1),
            right=np.where(is_split, tree.children_right[:count], -1),
            axis=np.where(is_split, tree.feature[:count], -1),
            threshold=np.where(is_split, tree.threshold[:count], 0.0),
            cluster=labels[self.predicted[:count]],
            rows=tree.n_node_samples[:count].copy(),
            accuracy=float(self.accuracy[splits]),
        )


@dataclass(frozen=True, kw_only=True)
class TreeExplainability(CheckedMetric):
    """How well a small decision tree reproduces the clusters on rows it has not seen. Larger trees score less.

    It cannot show how the model really decides: the tree only imitates it.
    """

    rule: Literal["standard", "thesis"] = "standard"
    random_state: NonNegativeInt | None = None
    """Seeds the split and the tree. None is the metric seed."""
    test_share: Fraction = 0.2
    target_accuracy: Fraction = 0.95
    leaves: Several = 64
    leaves_per_cluster: PositiveInt = 3
    thesis_leaves: Several = 999
    max_classes: Several = 100
    """The smaller clusters past this count are learned as one, as a tree's memory grows with nodes times classes."""
    depth_scale: Positive = 32.0
    leaves_scale: Positive = 800.0
    features_scale: Positive = 18.0
    path_scale: Positive = 18.0

    def measure(self, clustering: Clustering) -> Measurement:
        seed = clustering.seed if self.random_state is None else self.random_state
        return clustering.sample.derive(_explain, self, seed % 2**32)

    def leaf_limit(self, k: int) -> int:
        if self.rule == "thesis":
            return self.thesis_leaves
        return max(self.leaves, self.leaves_per_cluster * min(k, self.max_classes))

    def choose(self, growth: Growth, k: int, tested_clusters: int) -> tuple[int, Measurement]:
        """The number of splits of the tree that counts, and its measurement."""
        # A tree with no split counts only where none can be made.
        first = min(1, len(growth.accuracy) - 1)
        if self.rule == "thesis":
            passes = growth.accuracy > self.target_accuracy
            splits = first + int(np.argmax((passes if passes[first:].any() else growth.accuracy)[first:]))
            return splits, clipped(growth.accuracy[splits], passes[splits] * self._shape(growth, 2)[splits])
        chance, recall = 1 / tested_clusters, growth.mean_recall
        gain = np.zeros(len(recall))
        if chance < self.target_accuracy:
            gain = np.clip((recall - round(chance, 12)) / (self.target_accuracy - chance), 0, 1)
        scores = np.round(self._shape(growth, k) * gain, 12)
        splits = first + int(np.argmax(scores[first:]))
        return splits, clipped(recall[splits], scores[splits])

    def _shape(self, growth: Growth, k: int) -> np.ndarray:
        """1 for a tree no larger than k clusters need, falling towards 0."""
        excess = np.array([growth.depth, np.arange(len(growth.depth)), growth.features, growth.path]).T - (k - 1)
        scales = [self.depth_scale, self.leaves_scale, self.features_scale, self.path_scale]
        return np.exp(-(np.maximum(excess, 0) ** 2) / scales).mean(axis=1)


def _explain(sample: Clustering, metric: TreeExplainability, seed: int) -> Measurement:
    codes = sample.derive(neutral_codes)
    if np.ceil(metric.test_share * len(codes)) >= len(codes):
        raise Undefined("too few rows to hold some out")
    train, test = train_test_split(np.arange(len(codes)), test_size=metric.test_share, random_state=seed)
    model = DecisionTreeClassifier(max_leaf_nodes=metric.leaf_limit(sample.k), random_state=seed)
    growth = grow(model, sample.dataset.derive(_single_precision), codes, metric.max_classes, train, test)
    splits, measurement = metric.choose(growth, sample.k, len(np.unique(codes[test])))
    labels = np.empty(sample.k, dtype=np.int64)
    labels[codes] = sample.labels
    return replace(measurement, tree=growth.pruned(splits, labels))


def grow(
    model: DecisionTreeClassifier, points: np.ndarray, codes: np.ndarray, most: int, train: np.ndarray, test: np.ndarray
) -> Growth:
    """The classes past `most` are learned as one."""
    is_trained = np.bincount(train, minlength=len(codes))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # That so many classes look like a regression.
        # Weights of 0 hold rows out without a copy of the others.
        tree = model.fit(points, np.minimum(codes, most - 1), sample_weight=is_trained).tree_
    parents = np.flatnonzero(tree.children_left > 0)
    parents = parents[np.argsort(tree.children_left[parents])]
    predicted = model.classes_[tree.value[:, 0].argmax(axis=1)]

    def over_leaves(by_node: np.ndarray) -> np.ndarray:
        return np.cumsum(np.r_[by_node[0], by_node[1::2] + by_node[2::2] - by_node[parents]])

    visitors, nodes = model.decision_path(points[test]).nonzero()
    hits = np.bincount(nodes, codes[test][visitors] == predicted[nodes], tree.node_count)
    class_sizes = np.bincount(codes[test], minlength=predicted.max() + 1)
    is_new_feature = np.zeros(len(parents) + 1, dtype=int)
    is_new_feature[np.unique(tree.feature[parents], return_index=True)[1] + 1] = 1
    recalls = over_leaves(hits / np.maximum(class_sizes[predicted], 1))
    return Growth(
        model=model,
        predicted=predicted,
        depth=np.maximum.accumulate(tree.compute_node_depths()[::2] - 1),
        features=np.cumsum(is_new_feature),
        path=np.cumsum(tree.n_node_samples)[::2] / len(train),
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
