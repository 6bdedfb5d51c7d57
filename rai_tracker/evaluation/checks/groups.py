"""The checks of the sensitive groups: who is placed unevenly, what reveals them, and who could not be audited."""

from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.description.records import cluster_phrase
from rai_tracker.description.small_cells import is_small, telling_value
from rai_tracker.description.tallies import Tally, all_groups, group_tallies
from rai_tracker.errors import counted
from rai_tracker.evaluation.checks.contract import Found, ModelCase, NotTested, Stage, TableCase, check
from rai_tracker.evaluation.fairness import GroupCounts, Skew, group_counts
from rai_tracker.wording import group_phrase, listed, rounded_down

_NO_GROUPS = "no sensitive column was audited"
_MOST_OUTCOMES = 2


@check("Groups are placed unevenly", Stage.TRIAL)
def group_disparity(case: ModelCase) -> Iterator[Found]:
    """One group lands in a cluster at under 0.8 times the rate of another, and this is significant at 1%.

    Take the fair alternative, or set a minimum for `disparate_impact`.
    """
    bar, tables = case.settings.rate_ratio, case.clustering.derive(group_counts, case.settings.false_alarm_rate)
    found = [
        _disparity(case, table, tally, skews)
        for table, tally in zip(tables, case.clustering.derive(group_tallies), strict=True)
        if (skews := table.skews(bar))
    ]
    lacking = [table.column for table in tables if table.is_large.sum() < 2]
    if not found and (lacking or not tables):
        raise NotTested(f"{listed(lacking)} has no two groups large enough to compare" if lacking else _NO_GROUPS)
    yield from found


def _disparity(case: ModelCase, table: GroupCounts, tally: Tally, skews: list[Skew]) -> Found:
    """One sentence for each pair of groups, about the smaller of the two, with every cluster in which they differ."""
    sizes, places = table.counts.sum(axis=0), [cluster.name for cluster in case.description.clusters]
    pairs: dict[tuple[int, int], list[tuple[str, str]]] = {}
    failing = []
    for skew in skews:
        name, low, high = table.clusters[skew.cluster], table.groups[skew.low], table.groups[skew.high]
        place = places.index(name)
        is_exact = _is_shown(tally, place, low) and _is_shown(tally, place, high)
        pair, times = (skew.low, skew.high), rounded_down(skew.ratio)
        if not is_exact:
            expected = table.counts[skew.cluster, skew.high] / sizes[skew.high] * sizes[skew.low]
            bound = _coarse_bound(table.counts[skew.cluster, skew.low], expected)
            times = f"under {min(case.settings.rate_ratio, bound):g}"
        elif skew.ratio and sizes[skew.high] < sizes[skew.low]:
            pair, times = (skew.high, skew.low), f"{1 / skew.ratio:.{1 + (skew.ratio > 0.7)}f}"
        where = cluster_phrase(name, case.evaluation.segment_names, *_outcomes(case, place))
        pairs.setdefault(pair, []).append((where, times))
        failing.append({"cluster": name, "group": low, "reference": high} | ({"ratio": skew.ratio} if is_exact else {}))
    sentences = []
    for pair, ((where, times), *others) in pairs.items():
        group, other = (group_phrase(table.column, table.groups[at]) for at in pair)
        parts = [f"{where} at {times} times the rate of {other}", *(f"{at} at {ratio} times" for at, ratio in others)]
        sentences.append(f"{group} lands in {', and in '.join(parts)}.")
    details = {"column": table.column, **failing[0], "limit": case.settings.rate_ratio, "clusters": failing}
    return Found(" ".join(sentences), details)


def _is_shown(tally: Tally, place: int, group: str) -> bool:
    if group not in tally.labels:
        return False
    at = tally.labels.index(group)
    return not (tally.hidden[place, at] or tally.hidden_totals[at])


def _coarse_bound(count: int, whole: float) -> float:
    """A round number above `count / whole`, on a grid of five rows or more, so that it gives no hidden count away."""
    step = next((step for step in (1, 2, 5, 10, 20, 25, 50) if step * whole >= 100 * FEWEST_ROWS), 100)
    return float((100 * count // (whole * step) + 1) * step / 100)


def _outcomes(case: ModelCase, place: int) -> list[str]:
    """What landing in this cluster means, from the published figures alone."""
    texts = []
    for table in case.description.outcome_counts:
        at, shares = telling_value(case.description, table)
        texts.append(f"{shares[place].share_text()} {table.column}={table.labels[at]}")
    for profile in case.description.outcome_means:
        if isinstance(profile.values[place], float):
            texts.append(f"mean {profile.column} {profile.texts[place]}")
    return texts[:_MOST_OUTCOMES]


@check("Other columns reveal a sensitive one", Stage.SLOW_TABLE)
def proxy(case: TableCase) -> Iterator[Found]:
    """The features predict a sensitive column, with an AUC of 0.75 or more on held-out rows.

    `--drop` all the features that the message names, or use a fair model.
    """
    if not case.dataset.audited:
        raise NotTested(_NO_GROUPS)
    from rai_tracker.evaluation.proxies import find_proxy  # scikit-learn takes over a second to import.

    with threadpool_limits(1, "openmp"):  # On a busy machine, the booster's threads would mostly wait for each other.
        yield from filter(None, (find_proxy(case, grouping) for grouping in case.dataset.audited))


@check("Some groups are too small to judge", Stage.TABLE)
def small_groups(case: TableCase) -> Iterator[Found]:
    """A group has under 30 rows (`scoring.min_group_rows`). It is tested for disparity, but counts in no score.

    Merge groups, or gather more rows.
    """
    dataset = case.dataset
    if not dataset.groupings:
        raise NotTested(_NO_GROUPS)
    for place, grouping in enumerate(dataset.groupings):
        sizes = dataset.derive(all_groups, place).sizes
        small = np.flatnonzero(~grouping.counted & (sizes > 0))
        # Without their sizes, from which a hidden one could be worked out. `inspect` lists those.
        names = [grouping.labels[at] for at in small if not is_small(sizes[at])]
        if unnamed := len(small) - len(names):
            names.append(f"{counted(unnamed, 'unnamed group')} (<5 rows)")
        sentences = []
        if names:
            sentences.append(
                f"In {grouping.name}, {listed(names)} {'has' if len(small) == 1 else 'have'} under "
                f"{dataset.space.min_group_rows} rows (scoring.min_group_rows): too small to judge, unless the skew "
                "is stark."
            )
        if not grouping.applies:
            sentences.append(f"{grouping.name} has no two groups to compare, so it is not audited.")
        if sentences:
            details = {"column": grouping.name, "groups": len(small), "audited": grouping.applies}
            yield Found(" ".join(sentences), details)


@check("Group fairness was not checked", Stage.TABLE)
def no_sensitive_column(case: TableCase) -> Iterator[Found]:
    """No column is marked as sensitive, so group fairness is not checked.

    Name one with `--sensitive`.
    """
    if not case.dataset.groupings:
        columns = list(case.looks_sensitive)
        advice = f"{listed(columns)} look{'s' * (len(columns) == 1)} sensitive: audit" if columns else "Audit"
        yield Found(
            "No column is marked as sensitive, so nothing here says whether groups are treated alike. "
            f"{advice} a column with --sensitive.",
            {"columns": columns},
        )
