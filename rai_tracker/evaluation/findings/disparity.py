"""Finds clusters that one group lands in far less often than another, by more than chance explains."""

import numpy as np
from scipy.special import betaln

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.description.records import POOLED_NAME, cluster_title
from rai_tracker.description.small_cells import SMALLEST_SHOWN
from rai_tracker.description.tallies import Coded, Tally, all_groups, cross_counts, group_tallies, shown_clusters
from rai_tracker.evaluation.findings.settings import FindingSettings
from rai_tracker.evaluation.record import Finding
from rai_tracker.wording import percent, rounded_down

MOST_REFERENCE_GROUPS = 10


def disparity_findings(clustering: Clustering, settings: FindingSettings) -> list[Finding]:
    """One per sensitive column: the lowest ratio of rates among those that pass the test."""
    dataset, clusters = clustering.dataset, clustering.derive(shown_clusters)
    findings = []
    for place, grouping in enumerate(dataset.groupings):
        groups = dataset.derive(all_groups, place)
        compared = np.flatnonzero(grouping.counted & (groups.sizes >= SMALLEST_SHOWN))
        if len(compared) < 2:
            continue
        counts = cross_counts(clusters, groups)[:, compared]
        # Bonferroni's correction: columns share the false-alarm rate, then clusters and ordered pairs of groups do.
        level = settings.false_alarm_rate / (len(dataset.audited) * counts.size * (len(compared) - 1))
        if worst := _worst_pair(counts, settings.rate_ratio, level):
            cluster, low, high, ratio = worst
            pair = groups.labels[compared[low]], groups.labels[compared[high]]
            tally = clustering.derive(group_tallies)[place]
            findings.append(_finding(grouping.name, clusters, cluster, pair, ratio, tally, settings.rate_ratio))
    return findings


def chance_of_so_few(inside: np.ndarray, rows: np.ndarray, other_inside: np.ndarray, other: np.ndarray) -> np.ndarray:
    """An upper bound on Fisher's one-sided p-value, close in the tail and quick at any size.

    The hypergeometric terms fall ever faster away from the mode, so a geometric series covers their sum.
    """

    def log_choose(n: np.ndarray, k: np.ndarray) -> np.ndarray:
        return -np.log1p(n) - betaln(n - k + 1, k + 1)

    term = log_choose(rows, inside) + log_choose(other, other_inside) - log_choose(rows + other, inside + other_inside)
    fall = inside * (other - other_inside) / ((rows - inside + 1) * (other_inside + 1))
    return np.where(fall < 1, np.exp(term) / np.maximum(1 - fall, 1e-12), 1.0)


def _worst_pair(counts: np.ndarray, rate_ratio: float, level: float) -> tuple[int, int, int, float] | None:
    totals = counts.sum(axis=0)
    rates = counts / totals
    # Among very many groups, each is compared with those whose rate is most surely high.
    surely = (counts - 2 * np.sqrt(counts * (1 - rates))) / totals
    references = np.argsort(-surely, axis=1)[:, :MOST_REFERENCE_GROUPS]
    bars = rate_ratio * np.take_along_axis(rates, references, axis=1)
    cluster, low, reference = np.nonzero(rates[:, :, None] < bars[:, None, :] * (1 - 1e-12))
    high = references[cluster, reference]
    chance = chance_of_so_few(counts[cluster, low], totals[low], counts[cluster, high], totals[high])
    if not (chance < level).any():
        return None
    ratios = rates[cluster, low] / rates[cluster, high]
    worst = np.lexsort((chance, ratios, chance >= level))[0]
    return int(cluster[worst]), int(low[worst]), int(high[worst]), float(ratios[worst])


def _finding(
    column: str, clusters: Coded, cluster: int, pair: tuple[str, str], ratio: float, tally: Tally, limit: float
) -> Finding:
    name, size = clusters.labels[cluster], int(clusters.sizes[cluster])
    low, high = (tally.labels.index(label) if label in tally.labels else None for label in pair)
    opening = f"{cluster_title(name)} {'are' if name == POOLED_NAME else 'is'}"
    inside = overall = None
    if low is not None:
        inside = _share_text(tally.counts[cluster, low], size, tally.hidden[cluster, low])
        overall = _share_text(tally.counts[:, low].sum(), tally.counts.sum(), tally.hidden_totals[low])
    # A bare code, as in "32% 2", cannot be read.
    group = pair[0] if pair[0][:1].isalpha() else f"{column} {pair[0]}"
    opening += f" {inside or 'short of'} {group}" + (f", against {overall} overall" if inside and overall else "")
    exact = all(at is not None and not (tally.hidden[cluster, at] or tally.hidden_totals[at]) for at in (low, high))
    bound = limit
    if low is not None and ratio:
        count = tally.counts[cluster, low]
        bound = min(limit, _coarse_bound(count, count / ratio))
    times = rounded_down(ratio) if exact else f"under {bound:g}"
    details = {"column": column, "cluster": name, "group": pair[0], "reference": pair[1], "limit": limit}
    return Finding(
        code="group_disparity",
        message=f"{opening}. By {column}, {pair[0]} lands there at {times} times the rate of {pair[1]}.",
        details=details | ({"ratio": ratio} if exact else {}),
    )


def _share_text(count: int, size: int, hidden: bool) -> str | None:
    if not hidden:
        return percent(count / size)
    bound = _coarse_bound(count, size)
    return f"under {bound:.0%}" if bound < 1 else None


def _coarse_bound(count: int, whole: float) -> float:
    """A round number above `count / whole`, on a grid of five rows or more, so that it gives no hidden count away."""
    step = next((step for step in (1, 2, 5, 10, 20, 25, 50) if step * whole >= 100 * SMALLEST_SHOWN), 100)
    return float((100 * count // (whole * step) + 1) * step / 100)
