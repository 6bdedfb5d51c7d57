"""What knowing a person's cluster gives away. None of these makes the table itself anonymous."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.metrics.contingency import Contingency
from rai_tracker.metrics.contract import CheckedMetric, Measurement, clipped
from rai_tracker.metrics.groups import GroupMetric


@dataclass(frozen=True, kw_only=True)
class KAnonymity(CheckedMetric):
    """The size of the smallest cluster. On a large table nearly every clustering scores 1."""

    enough_rows: PositiveInt = 20

    def measure(self, clustering: Clustering) -> Measurement:
        smallest = clustering.sizes.min()
        return clipped(smallest, smallest / self.enough_rows)


@dataclass(frozen=True, kw_only=True)
class LDiversity(GroupMetric):
    """The fewest distinct groups in a cluster. One row is enough for a group to count as present."""

    def of_column(self, table: Contingency) -> Measurement:
        fewest = table.groups_present.min()
        return clipped(fewest, (fewest - 1) / (len(table.group_sizes) - 1))

    def combine(self, columns: list[Measurement]) -> Measurement:
        return clipped(min(column.value for column in columns), min(column.score for column in columns))


@dataclass(frozen=True, kw_only=True)
class TCloseness(GroupMetric):
    """The largest total-variation distance between a cluster's group shares and the table's.

    A rare group can be absent from a cluster and barely move it.
    """

    def of_column(self, table: Contingency) -> Measurement:
        # What some groups gain the others lose, so the gains alone are half the absolute differences.
        value = table.per_cluster(np.add, np.maximum(table.shares - table.overall_shares, 0)).max()
        return clipped(value, 1 - value)
