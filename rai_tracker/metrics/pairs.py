"""The scoring distance between pairs of rows, and the metrics that pass over all pairs."""

from dataclasses import dataclass

import numpy as np

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.dataset import Dataset
from rai_tracker.kernels.closest_pairs import Cut, closest_cut
from rai_tracker.kernels.pair_pass import MeanDistances, mean_distances
from rai_tracker.kernels.pair_scans import extremes
from rai_tracker.kernels.pairwise import TIE, PairwiseDistances, cosine, euclidean, manhattan, mismatches
from rai_tracker.metrics.contract import CheckedMetric, Fraction, Measurement, Metric, Need, Undefined, clipped

CLOSEST_SHARE = 0.03


@dataclass(frozen=True, kw_only=True)
class Silhouette(CheckedMetric):
    """How much closer rows are to their own cluster than to the next one, from −1 to 1.

    It cannot show the quality of long or curved clusters. Splitting off a few outliers also scores high.
    """

    needs = frozenset({Need.DISTANCES})
    score_at_zero: Fraction = 0.2

    def measure(self, clustering: Clustering) -> Measurement:
        sample = clustering.sample
        if not 1 < sample.k < len(sample.codes):
            raise Undefined("needs at least two clusters, one of them with two rows")
        means = clustering.derive(_mean_distances, CLOSEST_SHARE)
        larger = np.maximum(means.inside, means.nearest)
        scored = ~means.alone & (larger > 0)
        value = np.sum((means.nearest - means.inside)[scored] / larger[scored]) / len(scored)
        return clipped(value, np.interp(value, [-1, 0, 1], [0, self.score_at_zero, 1]))


@dataclass(frozen=True, kw_only=True)
class NaturalFairness(Metric):
    """The share of rows that are closer, on average, to their own cluster than to all other rows.

    It cannot show much difference between centre-based models, which nearly all score close to 1.
    """

    needs = frozenset({Need.DISTANCES})

    def measure(self, clustering: Clustering) -> Measurement:
        if clustering.sample.k < 2:
            raise Undefined("needs at least two clusters")
        means = clustering.derive(_mean_distances, CLOSEST_SHARE)
        share = np.mean(~means.alone & (means.inside < means.outside * (1 - TIE)))
        return clipped(share, share)


@dataclass(frozen=True, kw_only=True)
class IndividualConsistency(CheckedMetric):
    """The share of the most similar pairs of rows that are in the same cluster.

    It cannot show whether the division is meaningful: fewer clusters always do better.
    """

    needs = frozenset({Need.DISTANCES})
    closest_share: Fraction = CLOSEST_SHARE

    def measure(self, clustering: Clustering) -> Measurement:
        if len(clustering.sample.codes) < 2:
            raise Undefined("needs at least two rows")
        share = clustering.derive(_mean_distances, self.closest_share).closest_together
        return clipped(share, share)


def _mean_distances(clustering: Clustering, closest_share: float) -> MeanDistances:
    if (cut := clustering.dataset.derive(_cut, closest_share)) is None:
        raise Undefined("the distances overflow; scale the largest columns down")
    return mean_distances(clustering.dataset.derive(sample_distances), clustering.sample.codes, cut)


def _cut(dataset: Dataset, closest_share: float) -> Cut | None:
    return closest_cut(dataset.derive(sample_distances), closest_share)


def sample_distances(dataset: Dataset) -> PairwiseDistances:
    """Measures between the rows of `dataset.sample`. Call it through `dataset.derive`."""
    if dataset.space.distance == "gower":
        # The sum over columns rather than the mean: every metric is a ratio or a ranking of distances.
        return mismatches(_gower_coordinates(dataset))
    measure = {"euclidean": euclidean, "manhattan": manhattan, "cosine": cosine}[dataset.space.distance]
    return measure(dataset.sample.points)


def _gower_coordinates(dataset: Dataset) -> np.ndarray:
    """One per source column: a number over its range in the whole table, or a whole-numbered category code."""
    points, lows, spans = dataset.sample.points, dataset.points.min(axis=0), np.ptp(dataset.points, axis=0)
    columns: dict[str, np.ndarray] = {}
    for index, axis in enumerate(dataset.axes):
        if axis.kind in ("number", "date"):
            columns[axis.column] = (points[:, index] - lows[index]) / (spans[index] or 1)
        else:
            code = np.rint(points[:, index] * axis.scale + axis.offset)
            columns[axis.column] = columns.get(axis.column, 0) + code * (index + 1)
    return np.column_stack(list(columns.values()))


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
