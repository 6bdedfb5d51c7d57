"""The Dunn index."""

from dataclasses import dataclass

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.kernels.pair_scans import extremes
from rai_tracker.metrics.contract import Measurement, Metric, Need, Undefined, clipped
from rai_tracker.metrics.pairs import sample_distances


@dataclass(frozen=True, kw_only=True)
class Dunn(Metric):
    """The narrowest gap between clusters, over the width of the widest cluster.

    It cannot show typical separation: a single row can decide it.
    """

    needs = frozenset({Need.OWN_PASS})

    def measure(self, clustering: Clustering) -> Measurement:
        if clustering.sample.k < 2:
            raise Undefined("needs at least two clusters")
        gap, diameter = clustering.derive(_gap_and_diameter)
        if diameter == 0:
            raise Undefined("needs a cluster with two different rows")
        return clipped(gap / diameter, gap / (gap + diameter))


def _gap_and_diameter(clustering: Clustering) -> tuple[float, float]:
    return extremes(clustering.dataset.derive(sample_distances), clustering.sample.codes)
