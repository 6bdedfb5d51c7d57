"""How well each cluster comes back when the model is fitted to resampled rows (Hennig 2007)."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from rai_tracker.algorithms.clustering import NOISE, Clustering, jaccard_overlaps
from rai_tracker.metrics.contract import CheckedMetric, Measurement, Need, Undefined, clipped, refitted


@dataclass(frozen=True, kw_only=True)
class ClusterStability(CheckedMetric):
    """How well the weakest cluster comes back when the model is fitted to resampled rows.

    It cannot show that a gap sets it apart: a cut through one population can fall in the same place every time.
    """

    needs = frozenset({Need.REFITS, Need.EXAMINATION})
    samples: PositiveInt = 20
    max_rows: PositiveInt = 5_000

    def measure(self, clustering: Clustering) -> Measurement:
        if not (overlaps := self.by_cluster(clustering)):
            raise Undefined("there is no cluster")
        return clipped(weakest := min(overlaps.values()), weakest)

    def by_cluster(self, clustering: Clustering) -> dict[int, float]:
        # Without the seed in the key: the samples are their own noise, so fresh seeds do not draw them again.
        return clustering.sample.derive(_overlaps, self)


def _overlaps(sample: Clustering, metric: ClusterStability) -> dict[int, float]:
    generator, rows = sample.generator("cluster_stability"), len(sample.labels)
    count = sample.labels.max() + 1
    totals, times = np.zeros(count), np.zeros(count)
    for _ in range(metric.samples):
        drawn = np.sort(generator.integers(rows, size=min(rows, metric.max_rows)))
        distinct, first = np.unique(drawn, return_index=True)
        own, again = sample.labels[distinct], refitted(sample, drawn)[first]
        totals += jaccard_overlaps(own, again, count, again.max() + 1).max(axis=1, initial=0)
        times += np.bincount(own[own != NOISE], minlength=count) > 0
    return {int(cluster): float(totals[cluster] / times[cluster]) for cluster in np.flatnonzero(times)}
