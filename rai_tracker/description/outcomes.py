"""Each outcome by segment and group: whether a segment means the same for everyone in it."""

import numpy as np

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.disclosure import FEWEST_ROWS, round_mean
from rai_tracker.description.rarity import is_dominated
from rai_tracker.description.records import Description, Segment
from rai_tracker.description.small_cells import hidden_in_list, hidden_in_table, telling_value
from rai_tracker.description.tallies import all_groups, column_values, group_tallies
from rai_tracker.wording import group_phrase

_MOST_GROUPS = 10


def with_outcomes_by_group(segments: list[Segment], clustering: Clustering, description: Description) -> list[Segment]:
    """A figure is withheld, as None, if it describes few people or would give a hidden one back."""
    dataset, places = clustering.dataset, [cluster.name for cluster in description.clusters]
    outcomes = _outcomes(clustering, description)
    found: dict[int, dict[str, dict[str, float | None]]] = {segment.cluster: {} for segment in segments}
    single = {grouping.name for grouping in dataset.groupings if len(grouping.columns) == 1}
    for at, (grouping, tally) in enumerate(zip(dataset.groupings, clustering.derive(group_tallies), strict=True)):
        if len(grouping.columns) > 1 and single & set(grouping.columns):
            continue  # The figures of `sex` are sums of those of `sex*race`.
        groups = dataset.derive(all_groups, at).commonest(_MOST_GROUPS, least_rows=FEWEST_ROWS)
        shown = [(code, label) for code, label in enumerate(groups.labels) if label in tally.labels]
        for cluster, own in found.items():
            place, members = places.index(str(cluster)), clustering.labels == cluster
            for name, (values, is_share, is_published) in outcomes.items():
                means = _means(values[members], groups.codes[members], len(groups.labels), is_share=is_share)
                for code, label in shown:
                    is_shown = is_published[place] and not tally.hidden[place, tally.labels.index(label)]
                    own.setdefault(name, {})[group_phrase(grouping.name, label)] = means[code] if is_shown else None
    return [segment.model_copy(update={"outcomes_by_group": found[segment.cluster]}) for segment in segments]


def _outcomes(clustering: Clustering, description: Description) -> dict[str, tuple[np.ndarray, bool, list[bool]]]:
    """By heading: each row's number, whether its mean is a share, and the clusters whose own figure is published."""
    dataset, outcomes = clustering.dataset, {}
    for table in description.outcome_counts:
        at, shares = telling_value(description, table)
        values = column_values(dataset, table.column, len(table.labels))
        if values is not None and table.labels[at] in values.labels:
            has_it = values.codes == values.labels.index(table.labels[at])
            is_published = [share.share is not None for share in shares]
            outcomes[f"{table.column}={table.labels[at]}"] = has_it.astype(float), True, is_published
    for profile in description.outcome_means:
        is_published = [isinstance(mean, float) for mean in profile.values]
        outcomes[profile.column] = dataset.numbers(profile.column), False, is_published
    return outcomes


def _means(values: np.ndarray, codes: np.ndarray, count: int, *, is_share: bool) -> list[float | None]:
    values, codes = values[~np.isnan(values)], codes[~np.isnan(values)]
    rows, sums = np.bincount(codes, minlength=count), np.bincount(codes, values, count)
    hidden = hidden_in_list(rows) | (rows == 0)
    if is_share:
        hidden |= hidden_in_table(np.column_stack([sums, rows - sums]).astype(int)).any(axis=1)
    elif any(is_dominated(values[codes == code]) for code in np.flatnonzero(~hidden)):
        hidden[:] = True
    means = sums / rows.clip(1)
    farthest = np.zeros(count)
    np.maximum.at(farthest, codes, np.abs(values - means[codes]))
    return [
        None if hide else round(mean, 2) if is_share else round_mean(mean, far / size)
        for mean, far, size, hide in zip(means.tolist(), farthest.tolist(), rows.tolist(), hidden, strict=True)
    ]
