"""Each cluster as a segment: who is in it, its rule and its outcomes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.metrics.cluster import contingency_matrix

from rai_tracker.algorithms.clustering import NOISE, Clustering
from rai_tracker.algorithms.natural.gaps import FEWEST_ROWS as FEWEST_TESTED
from rai_tracker.algorithms.natural.gaps import set_apart
from rai_tracker.algorithms.natural.sample import gap_test_of, tested
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.own_columns import gap_columns
from rai_tracker.description.rarity import coarse_means, is_dominated
from rai_tracker.description.records import Description, Segment
from rai_tracker.description.sentences import sentences
from rai_tracker.description.small_cells import count_ranges, hidden_in_list, hidden_in_table, telling_value
from rai_tracker.description.tallies import MOST_CLUSTERS, all_groups, column_values, group_tallies, shown_clusters
from rai_tracker.wording import group_phrase

_MOST_GROUPS = 10


def segments(clustering: Clustering, description: Description, stability: Mapping[int, float]) -> list[Segment]:
    texts, apart, main_rules = sentences(clustering, description), _set_apart(clustering), description.main_rules
    found = []
    for place, cluster in enumerate(description.clusters):
        if not cluster.name.isdigit():
            continue
        number = int(cluster.name)
        rule = main_rules.get(number)
        found.append(
            Segment(
                cluster=number,
                description=texts[cluster.name],
                rows=cluster.rows,
                stability=stability.get(number),
                set_apart=apart.get(number),
                rule=rule.text if rule else None,
                rule_covers=rule.covers if rule else None,
                rule_is_right=rule.is_right if rule else None,
                outcomes=_outcomes(description, place),
                outcomes_by_group=_outcomes_by_group(clustering, description, place),
            )
        )
    return found


def with_exact_rules(described: list[Segment], rules: Mapping[int, str]) -> list[Segment]:
    exact = {"rule_is_exact": True, "rule_covers": None, "rule_is_right": None}
    return [s.model_copy(update={"rule": rules[s.cluster], **exact}) if s.cluster in rules else s for s in described]


def _set_apart(clustering: Clustering) -> dict[int, bool]:
    dataset, labels = clustering.dataset, clustering.labels
    if not gap_columns(dataset) or not 1 < len(np.unique(labels[labels != NOISE])) <= MOST_CLUSTERS:
        return {}
    # Where the clusters are the natural segments, the search has shown this already, and more keenly.
    if dataset.natural is not None and _are_natural(labels, dataset.natural):
        return dict.fromkeys(np.unique(labels[labels != NOISE]).tolist(), True)
    numbers, codes, sizes = np.unique(tested(dataset, labels), return_inverse=True, return_counts=True)
    is_tested = (numbers != NOISE) & (sizes >= FEWEST_TESTED)
    if is_tested.sum() < 2:
        return {}
    apart = set_apart(dataset.derive(gap_test_of), codes, np.flatnonzero(is_tested))
    return dict(zip(numbers[is_tested].tolist(), apart, strict=True))


def _are_natural(labels: np.ndarray, natural: np.ndarray, least: float = 0.97) -> bool:
    shared = contingency_matrix(labels, natural)
    return all((shared.max(axis=axis) >= least * shared.sum(axis=axis)).all() for axis in (0, 1))


def _outcomes(description: Description, place: int) -> dict[str, Any]:
    outcomes: dict[str, Any] = {}
    for table in description.outcome_counts:
        ranges = count_ranges(table, [cluster.rows for cluster in description.clusters])[place]
        shares = [part.share_text() if part.share is None else round(part.share, 4) for part in ranges]
        outcomes[table.column] = dict(zip(table.labels, shares, strict=True))
    for profile in description.outcome_means:
        outcomes[profile.column] = None if profile.values[place] in ("<5", "hidden") else profile.values[place]
    return outcomes


def _outcomes_by_group(clustering: Clustering, description: Description, place: int) -> dict[str, Any]:
    """A figure is withheld, as None, if it describes few people or would give a hidden one back."""
    dataset, members = clustering.dataset, clustering.derive(shown_clusters).codes == place
    found: dict[str, dict[str, float | None]] = defaultdict(dict)
    single = {grouping.name for grouping in dataset.groupings if len(grouping.columns) == 1}
    for at, (grouping, tally) in enumerate(zip(dataset.groupings, clustering.derive(group_tallies), strict=True)):
        if len(grouping.columns) > 1 and single & set(grouping.columns):
            continue  # The figures of `sex` are sums of those of `sex*race`.
        groups = dataset.derive(all_groups, at).commonest(_MOST_GROUPS, least_rows=FEWEST_ROWS)
        for heading, values, is_published in _outcome_values(dataset, description, place):
            means = _group_means(values[members], groups.codes[members], len(groups.labels))
            for label, mean in zip(groups.labels, means, strict=True):
                if label in tally.labels:
                    is_shown = is_published and not tally.hidden[place, tally.labels.index(label)]
                    found[heading][group_phrase(grouping.name, label)] = mean if is_shown else None
    return found


def _outcome_values(dataset: Dataset, description: Description, place: int) -> Iterator[tuple[str, np.ndarray, bool]]:
    """Each outcome's heading, each row's flag or number, and whether this cluster's own figure is published."""
    for table in description.outcome_counts:
        at, shares = telling_value(description, table)
        values, label = dataset.derive(column_values, table.column), table.labels[at]
        if label in values.labels:
            yield f"{table.column}={label}", values.codes == values.labels.index(label), shares[place].share is not None
    for profile in description.outcome_means:
        yield profile.column, dataset.numbers(profile.column), isinstance(profile.values[place], float)


def _group_means(values: np.ndarray, codes: np.ndarray, count: int) -> list[float | None]:
    values, codes = values[~np.isnan(values)], codes[~np.isnan(values)]
    rows = np.bincount(codes, minlength=count)
    hidden = hidden_in_list(rows) | (rows == 0)
    if values.dtype == bool:
        flagged = np.bincount(codes[values], minlength=count)
        hidden |= hidden_in_table(np.column_stack([flagged, rows - flagged])).any(axis=1)
        means = [round(share, 2) for share in (flagged / rows.clip(1)).tolist()]
    else:
        hidden |= any(is_dominated(values[codes == code]) for code in np.flatnonzero(~hidden))
        means = coarse_means(values, codes, rows)
    return [None if hide else mean for mean, hide in zip(means, hidden, strict=True)]
