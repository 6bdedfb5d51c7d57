"""The metrics that compare the groups of each sensitive column across clusters."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from rai_tracker.algorithms.clustering import Clustering, scored_codes
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.metrics.contingency import Contingency, contingency
from rai_tracker.metrics.contract import CheckedMetric, Measurement, Need, Situation, Undefined, clipped


@dataclass(frozen=True, kw_only=True)
class GroupMetric(CheckedMetric):
    """Measures each sensitive column alone, and reports the worst unless `combine` says otherwise."""

    needs = frozenset({Need.GROUPS})

    @abstractmethod
    def of_column(self, table: Contingency) -> Measurement: ...

    def combine(self, columns: list[Measurement]) -> Measurement:
        return min(columns, key=lambda column: column.score)

    def measure(self, clustering: Clustering) -> Measurement:
        by_column = self.by_column(clustering)
        if not by_column:
            raise Undefined("no sensitive column has two groups that are large enough to compare")
        return replace(self.combine(list(by_column.values())), by_column=by_column)

    def by_column(self, clustering: Clustering) -> dict[str, Measurement]:
        return {name: self.of_column(table) for name, table in clustering.derive(_group_tables)}


@dataclass(frozen=True, kw_only=True)
class RepresentationDisparity(GroupMetric):
    """How far, on average, a group's share in a cluster departs from its share overall; 0 is best.

    It cannot show one badly skewed cluster among many even ones, as it is a mean.
    """

    over: Literal["sensitive", "all_columns"] = "sensitive"

    def obstacle(self, situation: Situation) -> str | None:
        return None if self.over == "all_columns" else super().obstacle(situation)

    def measure(self, clustering: Clustering) -> Measurement:
        if self.over == "sensitive":
            return super().measure(clustering)
        value = clustering.derive(_disparity_of_all_columns)
        return replace(clipped(value, 1 - value), by_column=self.by_column(clustering))

    def of_column(self, table: Contingency) -> Measurement:
        value = _disparity(table)
        return clipped(value, 1 - value)

    def combine(self, columns: list[Measurement]) -> Measurement:
        value = np.mean([column.value for column in columns], dtype=float)
        return clipped(value, 1 - value)


@dataclass(frozen=True, kw_only=True)
class DemographicParity(GroupMetric):
    """The widest gap between two groups' rates of landing in a cluster; 0 is best.

    It cannot show a skew in a small cluster, where all rates are low.
    """

    def of_column(self, table: Contingency) -> Measurement:
        lowest, highest = _rate_ranges(table)
        gap = np.max(highest - lowest)
        return clipped(gap, 1 - gap)


@dataclass(frozen=True, kw_only=True)
class DisparateImpact(GroupMetric):
    """The lowest ratio between two groups' rates of landing in a cluster. The four-fifths rule asks for 0.8.

    It cannot show whether the gap is chance, as it can be for small groups, or whether landing there helps or harms.
    Clusters of under five rows are left out.
    """

    revision = 2

    def by_column(self, clustering: Clustering) -> dict[str, Measurement]:
        # No group's rate can be read from a tiny cluster, and one stray row would make every worst ratio 0.
        codes = scored_codes(clustering.labels, "cluster")
        tables = _tables(clustering.dataset, codes, (np.bincount(codes) >= FEWEST_ROWS)[codes])
        return {name: self.of_column(table) for name, table in tables}

    def of_column(self, table: Contingency) -> Measurement:
        lowest, highest = _rate_ranges(table)
        ratio = np.min(lowest / highest)
        return clipped(ratio, ratio)


@dataclass(frozen=True, kw_only=True)
class Balance(GroupMetric):
    """The worst ratio between a group's share in a cluster and its share overall; 1 is proportional.

    It cannot show that the four-fifths rule is met: a balance of 0.8 can come with a disparate impact of 0.64.
    """

    def of_column(self, table: Contingency) -> Measurement:
        ratios = table.shares / table.overall_shares
        value = 0.0 if table.empty_cells else min(ratios.min(), 1 / ratios.max())
        return clipped(value, value)


@dataclass(frozen=True, kw_only=True)
class AverageEuclidean(GroupMetric):
    """The mean distance between a cluster's mix of groups and the table's; 0 is best.

    It cannot show a skew in a small cluster, as large ones weigh more.
    """

    def of_column(self, table: Contingency) -> Measurement:
        present = table.per_cluster(np.add, (table.shares - table.overall_shares) ** 2)
        # In whole numbers, so that it is exactly 0 where no group is absent.
        absent = np.sum(table.group_sizes**2) - table.per_cluster(np.add, table.group_sizes[table.group] ** 2)
        value = np.average(np.sqrt(present + absent / table.group_sizes.sum() ** 2), weights=table.cluster_sizes)
        return clipped(value, 1 - value / np.sqrt(2))

    def combine(self, columns: list[Measurement]) -> Measurement:
        value = np.mean([column.value for column in columns], dtype=float)
        return clipped(value, 1 - value / np.sqrt(2))


def _group_tables(clustering: Clustering) -> list[tuple[str, Contingency]]:
    return _tables(clustering.dataset, clustering.codes)


def _tables(dataset: Dataset, codes: np.ndarray, kept: np.ndarray | bool = True) -> list[tuple[str, Contingency]]:
    tables = []
    for grouping in dataset.audited:
        counted = grouping.counted[grouping.codes] & kept
        tables.append((grouping.name, contingency(codes[counted], grouping.codes[counted])))
    return [(name, table) for name, table in tables if len(table.group_sizes) > 1]


def _rate_ranges(table: Contingency) -> tuple[np.ndarray, np.ndarray]:
    """Per cluster, the lowest and the highest share of a group's rows that land in it."""
    rates = table.count / table.group_sizes[table.group]
    complete = table.groups_present == len(table.group_sizes)
    return table.per_cluster(np.minimum, rates) * complete, table.per_cluster(np.maximum, rates)


def _disparity(table: Contingency) -> float:
    occupied = np.abs(table.shares / table.overall_shares - 1)
    return float((occupied.sum() + table.empty_cells) / (len(occupied) + table.empty_cells))


def _disparity_of_all_columns(clustering: Clustering) -> float:
    columns = clustering.dataset.derive(_value_codes)
    return float(np.mean([_disparity(contingency(clustering.codes, codes)) for codes in columns]))


def _value_codes(dataset: Dataset) -> list[np.ndarray]:
    """Every value of a feature or sensitive column is a group, however rare, and so is missing."""
    names = dict.fromkeys([*dataset.features, *(name for grouping in dataset.groupings for name in grouping.columns)])
    return [pd.factorize(dataset.table[name], use_na_sentinel=False)[0].astype(np.int32) for name in names]
