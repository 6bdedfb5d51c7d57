"""Whether rows share a cluster with their nearest rows."""

from dataclasses import dataclass

import numpy as np

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.dataset import Dataset
from rai_tracker.kernels.pair_scans import nearest_rows
from rai_tracker.kernels.rulers import stripes
from rai_tracker.kernels.threads import in_order
from rai_tracker.metrics.contract import Measurement, Metric, Need, Undefined, clipped
from rai_tracker.metrics.distance import sample_ruler
from rai_tracker.metrics.settings import check_whole

_STRIPE_ROWS = 32
# Ties can give a row thousands of neighbours. Lists this many times their usual length are found again, not kept.
_LONGEST_KEPT = 10

_Neighbours = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True, kw_only=True)
class FairnessThroughAwareness(Metric):
    """Mean share of a row's nearest rows that are in its cluster. Rows tied for the last places count in proportion.

    It trusts the distance to say who is alike, proxies included, and a single cluster scores 1.
    """

    needs = frozenset({Need.OWN_PASS})
    neighbours: int = 10

    def __post_init__(self) -> None:
        check_whole(self, "neighbours")

    def measure(self, clustering: Clustering) -> Measurement:
        others = len(clustering.sample.codes) - 1
        if others < 1:
            raise Undefined("needs at least two rows")
        share = clustering.derive(_share_together, min(self.neighbours, others))
        return clipped(share, share)


def _share_together(clustering: Clustering, count: int) -> float:
    codes, ruler = clustering.sample.codes, clustering.dataset.derive(sample_ruler)

    def together(stripe: tuple[range, _Neighbours | None]) -> float:
        row, neighbour, weight = stripe[1] or nearest_rows(ruler, stripe[0], count)
        return float(weight[codes[row] == codes[neighbour]].sum())

    return sum(in_order(together, clustering.dataset.derive(_kept_neighbours, count))) / (count * len(codes))


def _kept_neighbours(dataset: Dataset, count: int) -> list[tuple[range, _Neighbours | None]]:
    ruler = dataset.derive(sample_ruler)

    def find(rows: range) -> tuple[range, _Neighbours | None]:
        found = nearest_rows(ruler, rows, count)
        return rows, found if len(found[0]) <= _LONGEST_KEPT * count * len(rows) else None

    return list(in_order(find, stripes(0, len(ruler), _STRIPE_ROWS)))
