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
    """The size of the smallest cluster: the fewest people who share a label.

    It cannot show that the rows themselves are anonymous.
    """

    enough_rows: PositiveInt = 20

    def measure(self, clustering: Clustering) -> Measurement:
        smallest = clustering.sizes.min()
        return clipped(smallest, smallest / self.enough_rows)


@dataclass(frozen=True, kw_only=True)
class LDiversity(GroupMetric):
    """The fewest different groups found in any cluster.

    It cannot show their proportions: one member is enough to count.
    """

    def of_column(self, table: Contingency) -> Measurement:
        fewest = table.groups_present.min()
        return clipped(fewest, (fewest - 1) / (len(table.group_sizes) - 1))

    def combine(self, columns: list[Measurement]) -> Measurement:
        return clipped(min(column.value for column in columns), min(column.score for column in columns))


@dataclass(frozen=True, kw_only=True)
class TCloseness(GroupMetric):
    """The furthest that a cluster's mix of groups lies from the table's; 0 is best.

    It cannot show the absence of a rare group, which moves the mix little.
    """

    def of_column(self, table: Contingency) -> Measurement:
        # What some groups gain the others lose, so the gains alone are half the absolute differences.
        value = table.per_cluster(np.add, np.maximum(table.shares - table.overall_shares, 0)).max()
        return clipped(value, 1 - value)
