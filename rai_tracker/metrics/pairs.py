"""The scoring distance between pairs of rows, and the metrics that pass over all pairs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.dataset import Dataset
from rai_tracker.kernels.distance_tally import Band, Tally, likely_bands
from rai_tracker.kernels.pair_pass import PairSums, pair_sums
from rai_tracker.kernels.pair_scans import extremes
from rai_tracker.kernels.pairwise import TIE, PairwiseDistances, cosine, euclidean, manhattan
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
        means = clustering.derive(mean_distances, CLOSEST_SHARE)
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
        means = clustering.derive(mean_distances, CLOSEST_SHARE)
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
        share = clustering.derive(mean_distances, self.closest_share).closest_together
        return clipped(share, share)


@dataclass(frozen=True, kw_only=True, eq=False)
class MeanDistances:
    """For each row of the sample: to the rest of its cluster, to all other rows, and to the nearest other cluster."""

    inside: np.ndarray
    outside: np.ndarray
    nearest: np.ndarray
    alone: np.ndarray
    closest_together: float


@dataclass(frozen=True, kw_only=True)
class _Cut:
    """Where the closest pairs of a table end."""

    pairs: int
    ties: Band
    tie_weight: float


def mean_distances(clustering: Clustering, closest_share: float) -> MeanDistances:
    sample, pairwise = clustering.sample, clustering.dataset.derive(sample_distances)
    cuts = clustering.dataset.derive(_known_cuts)
    if closest_share in cuts:
        sums = pair_sums(pairwise, sample.codes, cuts[closest_share].ties, tally_across=False)
    else:
        sums, cuts[closest_share] = _sums_and_cut(pairwise, sample.codes, closest_share)
    cut, sizes = cuts[closest_share], sample.sizes[sample.codes]
    closer, tied = sums.within.split(cut.ties)
    return MeanDistances(
        inside=sums.inside / np.maximum(sizes - 1, 1),
        outside=sums.outside / np.maximum(len(sizes) - sizes, 1),
        nearest=sums.nearest,
        alone=sizes == 1,
        closest_together=(closer + tied * cut.tie_weight) / cut.pairs,
    )


def _known_cuts(dataset: Dataset) -> dict[float, _Cut]:
    """A cut depends on the table alone, but is found along the first clustering's pass, which saves a pass."""
    return {}


def _sums_and_cut(pairwise: PairwiseDistances, codes: np.ndarray, share: float) -> tuple[PairSums, _Cut]:
    pairs = max(1, int(share * (len(codes) * (len(codes) - 1) // 2)))
    for band in likely_bands(pairwise, share):
        sums = pair_sums(pairwise, codes, band, tally_across=True)
        tally = Tally.joined([sums.within, sums.across])
        if ties := tally.ties_at(pairs, band):
            closer, tied = tally.split(ties)
            return sums, _Cut(pairs=pairs, ties=ties, tie_weight=(pairs - closer) / tied)
    raise Undefined("the distances overflow; scale the largest columns down")


def sample_distances(dataset: Dataset) -> PairwiseDistances:
    """Measures between the rows of `dataset.sample`. Call it through `dataset.derive`."""
    if dataset.space.distance == "gower":
        # The sum over columns rather than the mean: every metric is a ratio or a ranking of distances.
        return manhattan(_gower_coordinates(dataset), cap=1.0)
    measures: dict[str, Callable[[np.ndarray], PairwiseDistances]]
    measures = {"euclidean": euclidean, "manhattan": manhattan, "cosine": cosine}
    return measures[dataset.space.distance](dataset.sample.points)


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
