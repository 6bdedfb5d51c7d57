"""Mean pair weights within and across clusters, as fair correlation clustering defines them (Gullo et al., 2022).

A pair's w+ grows with the likeness of its features, and its w- with that of its sensitive columns.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.dataset import Dataset
from rai_tracker.kernels.pair_scans import similarity_sums
from rai_tracker.kernels.pairwise import PairwiseDistances, euclidean, manhattan
from rai_tracker.metrics.contract import Measurement, Metric, Need, Situation, Undefined, clipped


@dataclass(frozen=True, kw_only=True, eq=False)
class PairWeights:
    """One side's weights, summed over the pairs of each cluster and over all pairs."""

    within: np.ndarray
    total: float
    sizes: np.ndarray

    @property
    def intra(self) -> float:
        """The mean over all pairs within clusters."""
        if not _pairs(self.sizes).any():
            raise Undefined("needs a cluster with two rows")
        return float(self.within.sum() / _pairs(self.sizes).sum())

    @property
    def inter(self) -> float:
        """The mean over all pairs across clusters."""
        if len(self.sizes) < 2:
            raise Undefined("needs at least two clusters")
        return float((self.total - self.within.sum()) / (_pairs(self.sizes.sum()) - _pairs(self.sizes).sum()))


@dataclass(frozen=True, kw_only=True)
class _Similarity(Metric):
    needs = frozenset({Need.GROUPS, Need.OWN_PASS})
    sensitive: ClassVar[bool]
    across: ClassVar[bool]

    def obstacle(self, situation: Situation) -> str | None:
        if not _columns(situation.dataset)[0]:
            return "every feature is marked as sensitive"
        return super().obstacle(situation)

    def measure(self, clustering: Clustering) -> Measurement:
        features, sensitive = _columns(clustering.dataset)
        if not self.sensitive:
            return self._over(clustering, features, _psi(len(features), len(sensitive)))
        psi = _psi(len(sensitive), len(features))
        by_column = {group.name: self._over(clustering, group.columns, psi) for group in clustering.dataset.audited}
        return replace(self._over(clustering, sensitive, psi), by_column=by_column)

    def _over(self, clustering: Clustering, columns: tuple[str, ...], psi: float) -> Measurement:
        within = clustering.derive(_within_clusters, columns)
        total = clustering.dataset.derive(_over_all_pairs, columns) if self.across else math.nan
        weights = PairWeights(within=within, total=total, sizes=clustering.sample.sizes)
        mean = weights.inter if self.across else weights.intra
        return clipped(psi * mean, mean if self.across == self.sensitive else 1 - mean)


class IntraSimilarity(_Similarity):
    """How alike rows of one cluster are in the non-sensitive columns.

    It cannot show fairness by itself: it describes pairs of rows, and is best read beside the other three similarities.
    """

    sensitive, across = False, False


class InterSimilarity(_Similarity):
    """How alike rows of different clusters are in the non-sensitive columns.

    It cannot show fairness by itself: it describes pairs of rows, and is best read beside the other three similarities.
    """

    sensitive, across = False, True


class IntraSensitiveSimilarity(_Similarity):
    """How alike rows of one cluster are in the sensitive columns.

    It cannot show fairness by itself: it describes pairs of rows, and is best read beside the other three similarities.
    """

    sensitive, across = True, False


class InterSensitiveSimilarity(_Similarity):
    """How alike rows of different clusters are in the sensitive columns.

    It cannot show fairness by itself: it describes pairs of rows, and is best read beside the other three similarities.
    """

    sensitive, across = True, True


@dataclass(frozen=True, eq=False)
class _Distinct:
    """The distinct rows of some columns. Those of sensitive columns are a handful."""

    pairwise: PairwiseDistances
    point_of_row: np.ndarray

    @staticmethod
    def of(
        columns: Sequence[np.ndarray], rows: int, pairwise: Callable[[np.ndarray], PairwiseDistances]
    ) -> "_Distinct":
        points = np.column_stack([np.empty((rows, 0)), *columns])
        distinct, point_of_row = np.unique(points, axis=0, return_inverse=True)
        return _Distinct(pairwise(distinct), point_of_row)

    def sums(self, codes: np.ndarray, scale: float, slope: float) -> np.ndarray:
        return similarity_sums(self.pairwise, self.point_of_row, codes, scale, slope)


@dataclass(frozen=True, eq=False)
class _Side:
    """Similarity mixes that of the numbers and that of the categories, by their counts of columns."""

    numbers: _Distinct
    categories: _Distinct

    def sums(self, codes: np.ndarray) -> np.ndarray:
        numbers, categories = self.numbers.pairwise.points.shape[1], self.categories.pairwise.points.shape[1]
        sums = np.zeros(codes.max() + 1)
        if numbers:
            sums += numbers * self.numbers.sums(codes, scale=1.0, slope=0.0)
        if categories:
            # With m of c columns agreeing and x differing, m / (2c - m) is (c - x) / (c + x).
            sums += categories * self.categories.sums(codes, scale=float(categories), slope=1.0)
        return sums / (numbers + categories)

    def total(self) -> float:
        return float(self.sums(np.zeros(len(self.numbers.point_of_row), dtype=np.int64))[0])


def _side(table: pd.DataFrame, rows: np.ndarray | None) -> _Side:
    """Over these rows, but scaled by the whole table. A missing number is the median, a missing category its own."""
    chosen = np.arange(len(table)) if rows is None else rows
    numbers, categories = [], []
    for _, column in table.items():
        if column.dtype.kind in "iufM":
            filled = column.fillna(column.median()) if column.hasnans else column
            # A constant or empty column divides to NaN, and adds no distance.
            scaled = (filled.take(chosen) - filled.min()) / (filled.max() - filled.min())
            numbers.append(scaled.fillna(0).to_numpy(float))
        else:
            categories.append(pd.factorize(column.take(chosen))[0] + 1)
    mismatches = partial(manhattan, cap=1.0)
    return _Side(_Distinct.of(numbers, len(chosen), euclidean), _Distinct.of(categories, len(chosen), mismatches))


def _psi(own_columns: int, other_columns: int) -> float:
    return math.exp(own_columns / (own_columns + other_columns) - 1)


def _pairs(sizes: np.ndarray) -> np.ndarray:
    return sizes * (sizes - 1) // 2


def _columns(dataset: Dataset) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The features that are not sensitive, and the columns that the groups are made from."""
    sensitive = tuple(dict.fromkeys(name for grouping in dataset.groupings for name in grouping.columns))
    return tuple(name for name in dataset.features if name not in sensitive), sensitive


def _sample_side(dataset: Dataset, columns: tuple[str, ...]) -> _Side:
    return _side(dataset.table[list(columns)], dataset.sample_rows)


def _over_all_pairs(dataset: Dataset, columns: tuple[str, ...]) -> float:
    return dataset.derive(_sample_side, columns).total()


def _within_clusters(clustering: Clustering, columns: tuple[str, ...]) -> np.ndarray:
    return clustering.dataset.derive(_sample_side, columns).sums(clustering.sample.codes)
