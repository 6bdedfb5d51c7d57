"""How far the clusters move when the model is fitted again without some rows."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from rai_tracker.algorithms.clustering import Clustering, scored_codes
from rai_tracker.metrics.contingency import contingency
from rai_tracker.metrics.contract import (
    CheckedMetric,
    Fraction,
    Measurement,
    Need,
    Undefined,
    clipped,
    neutral_codes,
    refitted,
)


@dataclass(frozen=True, kw_only=True)
class SensitivityAnalysis(CheckedMetric):
    """How much of each cluster stays together when the model is fitted again without some rows.

    It cannot show stability on another population, or at a later time.
    """

    needs = frozenset({Need.REFITS})
    refits: PositiveInt | None = 12
    """None is one refit per omitted row."""
    omitted_share: Fraction = 0.05
    max_omitted: PositiveInt = 10_000
    omitted_per_pick: PositiveInt = 3
    """Rows omitted in all for each one picked from a cluster; the others come from the whole table."""

    def measure(self, clustering: Clustering) -> Measurement:
        overlap = clustering.sample.derive(_mean_overlap, self, clustering.seed)
        return clipped(overlap, overlap)

    def omitted_sets(self, codes: np.ndarray, generator: np.random.Generator) -> list[np.ndarray]:
        """The rows that each refit goes without."""
        sizes, rows = np.bincount(codes), len(codes)
        least = self.omitted_per_pick * len(sizes)
        budget = max(least, min(self.max_omitted, int(self.omitted_share * rows)))
        omitted = generator.permutation(rows)
        if budget < rows:
            picks = budget // least
            while self.omitted_per_pick * np.minimum(sizes, picks).sum() < min(self.refits or 0, rows):
                picks += 1
            by_cluster = omitted[np.argsort(codes[omitted], kind="stable")]
            is_picked = np.arange(rows) - np.repeat(np.cumsum(sizes) - sizes, sizes) < picks
            others = generator.permutation(by_cluster[~is_picked])[: (self.omitted_per_pick - 1) * is_picked.sum()]
            omitted = generator.permutation(np.concatenate([by_cluster[is_picked], others]))
        return np.array_split(omitted, min(self.refits or rows, len(omitted)))


def _mean_overlap(sample: Clustering, metric: SensitivityAnalysis, _seed: int) -> float:
    # From other rows, a class model's seed would draw other starts.
    codes, start, overlaps = sample.derive(neutral_codes), scored_codes(sample.labels, "cluster"), []
    for omitted in metric.omitted_sets(codes, sample.generator("sensitivity_analysis")):
        kept = np.delete(np.arange(len(codes)), omitted)
        if not len(kept):
            raise Undefined("too few rows are left to refit the model")
        labels = refitted(sample, kept, start)
        overlaps.append(_overlap(codes[kept], scored_codes(labels, sample.dataset.space.noise)))
    return float(np.mean(overlaps))


def _overlap(old: np.ndarray, new: np.ndarray) -> float:
    table = contingency(old, new)
    jaccard = table.count / (table.cluster_sizes[table.cluster] + table.group_sizes[table.group] - table.count)
    return float(table.per_cluster(np.add, table.shares * jaccard).mean())
