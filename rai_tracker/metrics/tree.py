"""How well a small decision tree restates the clusters."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveInt
from sklearn.model_selection import train_test_split

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.metrics.contract import (
    CheckedMetric,
    Fraction,
    Measurement,
    Positive,
    Several,
    Undefined,
    clipped,
    neutral_codes,
)
from rai_tracker.metrics.tree_growth import Growth, grow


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
    growth = grow(sample.dataset, codes, metric.max_classes, train, test, metric.leaf_limit(sample.k), seed)
    splits, measurement = metric.choose(growth, sample.k, len(np.unique(codes[test])))
    labels = np.empty(sample.k, dtype=np.int64)
    labels[codes] = sample.labels
    return replace(measurement, tree=growth.pruned(splits, labels))
