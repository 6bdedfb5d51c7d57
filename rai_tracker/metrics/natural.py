"""Whether a clustering keeps the natural segments apart."""

from dataclasses import dataclass

import numpy as np

from rai_tracker.algorithms.clustering import NOISE, Clustering
from rai_tracker.metrics.contingency import contingency
from rai_tracker.metrics.contract import Measurement, Metric, Situation, clipped


@dataclass(frozen=True, kw_only=True)
class SegmentsKept(Metric):
    """For the worst natural segment, the share of its rows in clusters where it is the majority.

    Noise is no cluster. Splitting a segment costs nothing, so many small clusters score well.
    """

    def obstacle(self, situation: Situation) -> str | None:
        if (natural := situation.dataset.natural) is None:
            return "the table could not be tested for gaps"
        return None if natural.any() else "no gap was found"

    def measure(self, clustering: Clustering) -> Measurement:
        natural, placed = clustering.dataset.natural, clustering.labels != NOISE
        assert natural is not None
        sizes = np.bincount(natural)
        if not placed.any():
            return clipped(0, 0)
        table = contingency(np.unique(clustering.labels[placed], return_inverse=True)[1], natural[placed])
        kept = np.bincount(table.group, weights=table.count * (table.shares > 0.5), minlength=len(sizes))
        worst = float((kept / sizes)[sizes > 0].min())
        return clipped(worst, worst)
