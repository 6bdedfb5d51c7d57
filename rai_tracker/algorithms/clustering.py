"""One partition of a dataset: what every metric is given."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from rai_tracker.data.cache import DerivedCache
from rai_tracker.data.dataset import Dataset

T = TypeVar("T")
NOISE = -1


def numbered_by_size(labels: np.ndarray) -> np.ndarray:
    """Integer labels renamed to 0, 1, ... by falling size, ties going to the earlier row. Negative ones are noise."""
    inverse, names = pd.factorize(labels)  # In the order of their first rows, which the stable sort keeps.
    numbers = np.argsort(np.lexsort((-np.bincount(inverse), names < 0))).astype(np.int32)
    numbers[names < 0] = NOISE
    return numbers[inverse]


def scored_codes(labels: np.ndarray, noise: str) -> np.ndarray:
    """Labels as 0..k-1 without gaps, noise coming last as one cluster or as a cluster per row."""
    is_noise = labels == NOISE
    spread = labels.astype(np.int64)
    spread[is_noise] = spread.max() + 1 + (np.arange(is_noise.sum()) if noise == "singletons" else 0)
    return (np.cumsum(np.bincount(spread) > 0) - 1)[spread]


def jaccard_overlaps(first: np.ndarray, second: np.ndarray, count: int, other_count: int) -> np.ndarray:
    """Clusters of one labelling by those of another. Noise (-1) counts in the unions, and has no row or column."""
    shared = np.zeros((count + 1, other_count + 1))
    np.add.at(shared, (first, second), 1)
    union = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return (shared / np.maximum(union, 1))[:-1, :-1]


def variance_shares(columns: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each column's sum of squares between the clusters, over its total; 0 for a constant one."""
    between, total = sums_of_squares(columns, codes)
    return between / np.where(total > 0, total, np.inf)


def sums_of_squares(columns: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per column: between the clusters, and in all."""
    sizes, centred = np.maximum(np.bincount(codes), 1), columns - columns.mean(axis=0)
    between = [(np.bincount(codes, weights=column) ** 2 / sizes).sum() for column in centred.T]
    return np.array(between), np.square(centred).sum(axis=0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Clustering:
    dataset: Dataset
    labels: np.ndarray
    """Each row's cluster number as users see it; -1 is noise."""
    refit: Callable[..., np.ndarray] | None = None
    """`refit(dataset)` fits the same model, with its own seed, and gives the labels. None for bare labels.

    `refit(dataset, positions)` does so for some of the rows, in less time than for a copy of them.
    """
    seed: int = 0
    """The metric seed."""
    cache: DerivedCache = field(default_factory=DerivedCache, repr=False)

    @property
    def points(self) -> np.ndarray:
        return self.dataset.points

    @cached_property
    def codes(self) -> np.ndarray:
        """The clusters that metrics score: 0..k-1, noise included."""
        return scored_codes(self.labels, self.dataset.space.noise)

    @cached_property
    def sizes(self) -> np.ndarray:
        """Rows per code."""
        return np.bincount(self.codes)

    @property
    def k(self) -> int:
        return len(self.sizes)

    @cached_property
    def partition_id(self) -> str:
        return hashlib.sha256(self.labels.astype("<i4").tobytes()).hexdigest()[:16]

    @property
    def sample(self) -> Clustering:
        """This clustering on the dataset's fixed sample, where a tiny cluster may be absent."""
        if self.dataset.sample_rows is None:
            return self
        return self.derive(_on_sample).reseeded(self.seed)

    @property
    def by_person(self) -> Clustering:
        """This clustering on one row of each person, which is how it is judged."""
        dataset = self.dataset
        if dataset.people is None:
            return self
        return replace(self, dataset=dataset.by_person, labels=self.labels[dataset.person_rows], cache=DerivedCache())

    def derive(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(self, *arguments)`, remembered for this trial. A result that is random takes the seed too."""
        return self.cache.get((compute, arguments), lambda: compute(self, *arguments))

    def reseeded(self, seed: int) -> Clustering:
        """The same partition and derived results, under another metric seed."""
        return self if seed == self.seed else replace(self, seed=seed)

    def generator(self, name: str) -> np.random.Generator:
        """Depends on the seed and the name alone, so adding a metric moves no other score."""
        return np.random.default_rng([self.seed, zlib.crc32(name.encode())])


def _on_sample(clustering: Clustering) -> Clustering:
    dataset = clustering.dataset
    return replace(
        clustering, dataset=dataset.sample, labels=clustering.labels[dataset.sample_rows], cache=DerivedCache()
    )
