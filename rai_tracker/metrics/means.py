"""The metrics that measure from the cluster means."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt
from scipy.special import expit

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels.cluster_means import cluster_means, rows_kept
from rai_tracker.kernels.pairwise import euclidean, stripes
from rai_tracker.kernels.sparse import sparse_rows
from rai_tracker.kernels.threads import in_order
from rai_tracker.metrics.contract import (
    CheckedMetric,
    Measurement,
    Need,
    Positive,
    Situation,
    Undefined,
    clipped,
    neutral_codes,
)

_CENTRES_AT_ONCE = 512
_PACKED_ROWS = 2**15
# Means that differ by less than this share of their clusters' spread differ by rounding alone.
_SAME_MEAN = 1e-12


@dataclass(frozen=True, kw_only=True)
class _PartitionMetric(CheckedMetric):
    needs = frozenset({Need.MEANS})
    partition_only: bool = False

    def obstacle(self, situation: Situation) -> str | None:
        if self.partition_only and situation.families != {"partition"}:
            return "this scoring measures it only when every model is of the k-means or k-medoids family"
        return super().obstacle(situation)


@dataclass(frozen=True, kw_only=True)
class Inertia(_PartitionMetric):
    """The summed squared distance of rows from their cluster's centre. The score is the share of spread explained.

    It cannot show the right number of clusters: it improves with every one added.
    """

    def measure(self, clustering: Clustering) -> Measurement:
        spread = clustering.derive(cluster_spread)
        if spread.within + spread.between == 0:
            raise Undefined("all rows are the same")
        return clipped(spread.within, spread.between / (spread.within + spread.between))


@dataclass(frozen=True, kw_only=True)
class DaviesBouldin(CheckedMetric):
    """How far each cluster overlaps its most similar one; a lower value is better.

    It cannot show the quality of clusters that are not round.
    """

    needs = frozenset({Need.MEANS})
    scale: Positive = 2.0

    def measure(self, clustering: Clustering) -> Measurement:
        if not 1 < clustering.k < len(clustering.codes):
            raise Undefined("needs at least two clusters, one of them with two rows")
        value = clustering.derive(_davies_bouldin)
        return clipped(value, 2 * expit(-value / self.scale))


@dataclass(frozen=True, kw_only=True)
class DifferentialPrivacyLoss(_PartitionMetric):
    """The share of rows that keep their cluster when random noise is added to the centres.

    It cannot show differential privacy. Despite the name, no noise protects the model or this report.
    """

    epsilon: Positive = 10.0
    draws: PositiveInt = 20

    def measure(self, clustering: Clustering) -> Measurement:
        share = clustering.derive(_share_kept, self.epsilon, self.draws, clustering.seed)
        return clipped(share, share)


@dataclass(frozen=True, kw_only=True, eq=False)
class Spread:
    """Clusters are in the order of `neutral_codes`."""

    means: np.ndarray
    radii: np.ndarray
    """Each cluster's mean distance to its mean."""
    within: float
    between: float
    """Sums of squares; together, those of one cluster."""


def cluster_spread(clustering: Clustering) -> Spread:
    codes = clustering.derive(neutral_codes)
    sizes = np.bincount(codes)
    means, squares = cluster_means(clustering.points, codes)
    offsets = means - means[0]
    offsets -= np.average(offsets, axis=0, weights=sizes)
    return Spread(
        means=means,
        radii=np.bincount(codes, np.sqrt(squares)) / sizes,
        within=float(squares.sum()),
        between=float(np.sum(sizes * np.sum(offsets**2, axis=1))),
    )


def _davies_bouldin(clustering: Clustering) -> float:
    spread = clustering.derive(cluster_spread)
    pairwise, radii = euclidean(spread.means), spread.radii

    def worst_ratios(rows: range) -> np.ndarray:
        gaps = np.empty((len(rows), len(radii)))
        pairwise.fill(gaps, rows.start, 0)
        widths = radii[rows, None] + radii
        return np.max(widths / np.where(gaps > _SAME_MEAN * widths, gaps, np.inf), axis=1)

    return float(np.concatenate(list(in_order(worst_ratios, stripes(0, len(radii), 32)))).mean())


def _share_kept(clustering: Clustering, epsilon: float, draws: int, _seed: int) -> float:
    means, codes = clustering.derive(cluster_spread).means, clustering.derive(neutral_codes)
    generator, scale = clustering.generator("differential_privacy_loss"), np.abs(means).mean(axis=0) / epsilon
    rows, kept = Rows.of(clustering.dataset), 0
    for batch in stripes(0, draws, max(1, _CENTRES_AT_ONCE // len(means))):
        centres = generator.laplace(means, scale, (len(batch), *means.shape))
        for block in rows.blocks(_PACKED_ROWS):
            packed = block.sparse or sparse_rows(block.points, rows.origin)
            kept += rows_kept(packed, codes[block.positions], centres - rows.origin)
    return kept / (draws * len(codes))
