"""Mean pair weights within and across clusters, as fair correlation clustering defines them (Gullo et al., 2022).

A pair's w+ grows with the likeness of its features, and its w- with that of its sensitive columns.
"""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.algorithms.fair.pair_weights import comparable
from rai_tracker.data.dataset import Dataset
from rai_tracker.kernels.pair_scans import similarity_sum
from rai_tracker.kernels.pairwise import PairwiseDistances, euclidean, mismatches
from rai_tracker.metrics.contract import Measurement, Metric, Need, Situation, Undefined, clipped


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
        dataset, sizes = clustering.dataset, clustering.sample.sizes
        summed, pairs = clustering.derive(_within_clusters, columns), _pairs(sizes).sum()
        if self.across:
            summed, pairs = dataset.derive(_over_all_pairs, columns) - summed, _pairs(sizes.sum()) - pairs
        if not pairs:
            raise Undefined("needs at least two clusters" if self.across else "needs a cluster with two rows")
        mean = summed / pairs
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
class _Part:
    """The numbers or the categories among some columns, as distinct rows. Those of sensitive columns are a handful."""

    pairwise: PairwiseDistances
    point_of_row: np.ndarray
    are_numbers: bool

    def summed(self, codes: np.ndarray) -> float:
        """The similarities of the pairs within clusters, counted once for each column."""
        count = self.pairwise.points.shape[1]
        # With m of c categories agreeing and x differing, m / (2c - m) is (c - x) / (c + x).
        scale, slope = (1.0, 0.0) if self.are_numbers else (float(count), 1.0)
        return count * similarity_sum(self.pairwise, self.point_of_row, codes, scale, slope)


def _parts(dataset: Dataset, columns: tuple[str, ...]) -> list[_Part]:
    """Of the sample's rows, but scaled by the whole table."""
    rows = slice(None) if dataset.sample_rows is None else dataset.sample_rows
    values, parts = [comparable(dataset.table[name])[rows] for name in columns], []
    for kind, measure in (("f", euclidean), ("i", mismatches)):
        if chosen := [column for column in values if column.dtype.kind == kind]:
            distinct, point_of_row = np.unique(np.column_stack(chosen), axis=0, return_inverse=True)
            parts.append(_Part(measure(distinct), point_of_row, are_numbers=kind == "f"))
    return parts


def _psi(own_columns: int, other_columns: int) -> float:
    return math.exp(own_columns / (own_columns + other_columns) - 1)


def _pairs(sizes: np.ndarray) -> np.ndarray:
    return sizes * (sizes - 1) // 2


def _columns(dataset: Dataset) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The features that are not sensitive, and the columns that the groups are made from."""
    sensitive = tuple(dict.fromkeys(name for grouping in dataset.groupings for name in grouping.columns))
    return tuple(name for name in dataset.features if name not in sensitive), sensitive


def _summed(dataset: Dataset, columns: tuple[str, ...], codes: np.ndarray) -> float:
    return sum(part.summed(codes) for part in dataset.derive(_parts, columns)) / len(columns)


def _over_all_pairs(dataset: Dataset, columns: tuple[str, ...]) -> float:
    return _summed(dataset, columns, np.zeros(len(dataset.sample), dtype=np.int64))


def _within_clusters(clustering: Clustering, columns: tuple[str, ...]) -> float:
    return _summed(clustering.dataset, columns, clustering.sample.codes)
