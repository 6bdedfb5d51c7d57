"""Decides the verdict on a clustering's fairness, from its counts of rows by cluster and by group."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, ndtri

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.description.tallies import all_groups, cross_counts, shown_clusters
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.evaluation.verdict import ROUNDING, Answer, ColumnVerdict, NewPeople, Verdict
from rai_tracker.metrics.groups import DisparateImpact

_MOST_REFERENCE_GROUPS = 10
_TAIL = 0.05
_MOST_DRAWS, _FEWEST_DRAWS, _MOST_DRAWN_CELLS = 2000, 50, 200_000
_MORE_ROWS = (1.5, 2, 3, 5, 10, 20, 50)


class Skew(NamedTuple):
    """In a cluster, one group's rate is under the bar of another's, beyond chance."""

    cluster: int
    low: int
    high: int
    ratio: float


@dataclass(frozen=True, kw_only=True, eq=False)
class GroupCounts:
    """One sensitive column's rows, without the tiny clusters and the groups that are too rare to be named."""

    column: str
    clusters: list[str]
    groups: list[str]
    counts: np.ndarray
    """Clusters by groups."""
    is_large: np.ndarray
    """Per group: whether it enters the impact. The others take only the exact test."""
    false_alarm_rate: float

    def skews(self, bar: float, scale: float = 1) -> list[Skew]:
        """The worst pair of each cluster that has one, worst first. `scale` supposes that many times the rows."""
        if len(self.groups) < 2:
            return []
        counts = self.counts * scale
        totals = counts.sum(axis=0)
        rates = counts / totals
        # Among very many groups, each is compared with those whose rate is most surely high.
        surely = (counts - 2 * np.sqrt(counts * (1 - rates))) / totals
        references = np.argsort(-surely, axis=1)[:, :_MOST_REFERENCE_GROUPS]
        bars = bar * np.take_along_axis(rates, references, axis=1)
        cluster, low, reference = np.nonzero(rates[:, :, None] < bars[:, None, :] * (1 - ROUNDING))
        high = references[cluster, reference]
        chance = chance_of_so_few(counts[cluster, low], totals[low], counts[cluster, high], totals[high])
        ratios = rates[cluster, low] / rates[cluster, high]
        # Bonferroni's correction, over the clusters and the ordered pairs of groups.
        proven = np.flatnonzero(chance < self.false_alarm_rate / (counts.size * (len(totals) - 1)))
        worst: dict[int, Skew] = {}
        for at in proven[np.lexsort((chance[proven], ratios[proven]))]:
            worst.setdefault(cluster[at], Skew(int(cluster[at]), int(low[at]), int(high[at]), float(ratios[at])))
        return list(worst.values())


def decide(clustering: Clustering, settings: FindingSettings, *, saw_groups: bool) -> Verdict:
    """`saw_groups`: the model was fitted with these very rows' groups, and so may be even on their noise."""
    impacts = {column: result.score for column, result in DisparateImpact().by_column(clustering).items()}
    numbers, sizes = np.unique(clustering.labels, return_counts=True)
    return Verdict(
        bar=settings.rate_ratio,
        columns={
            table.column: column_verdict(table, impacts.get(table.column), settings.rate_ratio, saw_groups=saw_groups)
            for table in clustering.derive(group_counts, settings.false_alarm_rate)
        },
        set_aside=numbers[sizes < FEWEST_ROWS].tolist(),
    )


def group_counts(clustering: Clustering, false_alarm_rate: float) -> list[GroupCounts]:
    dataset, clusters = clustering.dataset, clustering.derive(shown_clusters)
    kept, tables = np.flatnonzero(clusters.sizes >= FEWEST_ROWS), []
    for place, grouping in enumerate(dataset.groupings):
        groups = dataset.derive(all_groups, place)
        counts = cross_counts(clusters, groups)[kept]
        compared = np.flatnonzero((grouping.counted | (groups.sizes >= FEWEST_ROWS)) & counts.any(axis=0))
        tables.append(
            GroupCounts(
                column=grouping.name,
                clusters=[clusters.labels[at] for at in kept],
                groups=[groups.labels[at] for at in compared],
                counts=counts[:, compared],
                is_large=grouping.counted[compared],
                false_alarm_rate=false_alarm_rate / len(dataset.groupings),
            )
        )
    return tables


def column_verdict(table: GroupCounts, impact: float | None, bar: float, *, saw_groups: bool) -> ColumnVerdict:
    skews = table.skews(bar)
    skewed = {group for skew in skews for group in (skew.low, skew.high)}
    small = np.flatnonzero(~table.is_large)
    verdict = ColumnVerdict(
        answer="no" if skews else "not_tested",
        impact=impact,
        skewed_small_groups=[table.groups[group] for group in small if group in skewed],
        too_small=[table.groups[group] for group in small if group not in skewed],
    )
    if impact is None:
        return verdict

    @cache
    def drawn(scale: float) -> NewPeople:
        return new_people(table.counts[:, table.is_large] * scale, impact)

    def answer(scale: float) -> Answer:
        if table.skews(bar, scale):
            return "no"
        assured = drawn(scale).low if saw_groups else drawn(scale).disparate_impact
        return "yes" if assured >= bar - ROUNDING else "too_few_rows"

    # Noise only ever lowers a worst ratio. A model that was evened on these rows has that loss ahead of it. Any other
    # model's own figure has it already, so that figure stands.
    own = NewPeople(disparate_impact=impact, low=drawn(1).low, high=max(drawn(1).high, impact))
    verdict.new_people, verdict.answer = drawn(1) if saw_groups else own, answer(1)
    if verdict.answer == "too_few_rows":
        scale = next((scale for scale in _MORE_ROWS if answer(scale) != "too_few_rows"), None)
        verdict.rows_needed = int(float(f"{scale * table.counts.sum():.2g}")) if scale else None
    return verdict


def new_people(counts: np.ndarray, impact: float) -> NewPeople:
    """Each group's rates are drawn from a Dirichlet distribution on its counts plus a half, so nothing is refitted.

    The draws give no upper limit: where the groups hardly differ, the truth lies above nearly all of them.
    """
    counts = counts[counts.any(axis=1)]
    draws = int(np.clip(_MOST_DRAWN_CELLS // counts.size, _FEWEST_DRAWS, _MOST_DRAWS))
    weights = np.random.default_rng(0).standard_gamma(counts + 0.5, (draws, *counts.shape))
    weights = weights.T.copy()  # Groups by clusters by draws, as NumPy is slow along a short last axis.
    rates = weights / weights.sum(axis=1, keepdims=True)
    impacts = (rates.min(axis=0) / rates.max(axis=0)).min(axis=0)
    low, median = np.quantile(impacts, [_TAIL, 0.5]).round(3).tolist()
    expected = min(median, impact)
    return NewPeople(disparate_impact=expected, low=min(low, expected), high=max(_highest_impact(counts), expected))


def _highest_impact(counts: np.ndarray) -> float:
    """Katz's upper limit on each cluster's worst ratio, allowing for its being the worst of many."""
    cells, totals = counts + 0.5, counts.sum(axis=0) + 0.5
    logs, variances = np.log(cells / totals), 1 / cells - 1 / totals
    clusters, low, high = np.arange(len(counts)), logs.argmin(axis=1), logs.argmax(axis=1)
    errors = np.sqrt(variances[clusters, low] + variances[clusters, high])
    margin = -ndtri(_TAIL / (counts.size * (len(totals) - 1)))
    return round(min(1.0, float(np.exp(logs[clusters, low] - logs[clusters, high] + margin * errors).min())), 3)


def chance_of_so_few(inside: np.ndarray, rows: np.ndarray, other_inside: np.ndarray, other: np.ndarray) -> np.ndarray:
    """An upper bound on Fisher's one-sided p-value, close in the tail and quick at any size.

    The hypergeometric terms fall ever faster away from the mode, so a geometric series covers their sum.
    """

    def log_choose(n: np.ndarray, k: np.ndarray) -> np.ndarray:
        return -np.log1p(n) - betaln(n - k + 1, k + 1)

    term = log_choose(rows, inside) + log_choose(other, other_inside) - log_choose(rows + other, inside + other_inside)
    fall = inside * (other - other_inside) / ((rows - inside + 1) * (other_inside + 1))
    return np.where(fall < 1, np.exp(term) / np.maximum(1 - fall, 1e-12), 1.0)
