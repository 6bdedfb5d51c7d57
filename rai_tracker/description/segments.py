"""Each cluster as a segment: who is in it, its rule and its outcomes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics.cluster import contingency_matrix

from rai_tracker.algorithms.clustering import NOISE, Clustering
from rai_tracker.algorithms.natural.gaps import FEWEST_ROWS, set_apart
from rai_tracker.algorithms.natural.sample import gap_test_of, tested
from rai_tracker.data.own_columns import gap_columns
from rai_tracker.description.records import Description, Segment
from rai_tracker.description.sentences import sentences
from rai_tracker.description.small_cells import count_ranges
from rai_tracker.description.tallies import MOST_CLUSTERS


def segments(clustering: Clustering, description: Description, stability: Mapping[int, float]) -> list[Segment]:
    texts, apart, outcomes = sentences(clustering, description), _set_apart(clustering), _outcomes(description)
    main_rules = description.main_rules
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
                outcomes=outcomes[place],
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
    is_tested = (numbers != NOISE) & (sizes >= FEWEST_ROWS)
    if is_tested.sum() < 2:
        return {}
    apart = set_apart(dataset.derive(gap_test_of), codes, np.flatnonzero(is_tested))
    return dict(zip(numbers[is_tested].tolist(), apart, strict=True))


def _are_natural(labels: np.ndarray, natural: np.ndarray, least: float = 0.97) -> bool:
    shared = contingency_matrix(labels, natural)
    return all((shared.max(axis=axis) >= least * shared.sum(axis=axis)).all() for axis in (0, 1))


def _outcomes(description: Description) -> list[dict[str, Any]]:
    sizes = [cluster.rows for cluster in description.clusters]
    outcomes: list[dict[str, Any]] = [{} for _ in sizes]
    for table in description.outcome_counts:
        for own, ranges in zip(outcomes, count_ranges(table, sizes), strict=False):
            shares = [part.share_text() if part.share is None else round(part.share, 4) for part in ranges]
            own[table.column] = dict(zip(table.labels, shares, strict=True))
    for profile in description.outcome_means:
        for own, mean in zip(outcomes, profile.values, strict=False):
            own[profile.column] = None if mean in ("<5", "hidden") else mean
    return outcomes
