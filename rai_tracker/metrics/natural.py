"""Whether a clustering keeps the natural segments apart, and whole."""

from dataclasses import dataclass

import numpy as np

from rai_tracker.algorithms.clustering import NOISE, Clustering
from rai_tracker.algorithms.natural.gaps import largest_uncut
from rai_tracker.algorithms.natural.sample import gap_test_of, tested
from rai_tracker.data.own_columns import gap_columns
from rai_tracker.metrics.contingency import contingency
from rai_tracker.metrics.contract import Measurement, Metric, Situation, Undefined, clipped


class _OfNaturalSegments(Metric):
    def obstacle(self, situation: Situation) -> str | None:
        if (natural := situation.dataset.natural) is None:
            return "the table could not be tested for gaps"
        return None if natural.any() else "no gap was found"


@dataclass(frozen=True, kw_only=True)
class SegmentsKept(_OfNaturalSegments):
    """How much of the worst-kept natural segment lies in clusters of its own.

    It cannot show that the clusters are the natural segments: they may split them.
    """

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


@dataclass(frozen=True, kw_only=True)
class SegmentsWhole(_OfNaturalSegments):
    """How much of the worst-cut natural segment is not split where its rows lie thick.

    It cannot show that natural segments are kept apart, or that a split is of no use.
    """

    def measure(self, clustering: Clustering) -> Measurement:
        dataset = clustering.dataset
        if dataset.natural is None or not gap_columns(dataset):
            raise Undefined("there is no number column to look for crowds in")
        test, natural = dataset.derive(gap_test_of), tested(dataset, dataset.natural)
        codes = tested(dataset, clustering.labels) - NOISE
        worst = min(largest_uncut(test, codes * (natural == segment)) for segment in np.unique(natural))
        return clipped(worst, worst)
