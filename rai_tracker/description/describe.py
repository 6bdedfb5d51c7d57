"""Builds the description of a clustering: its tree, profiles, outcomes and groups."""

import math

import numpy as np
import pandas as pd

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.columns.dates import day_text
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import FEWEST_ROWS, OTHER_VALUES
from rai_tracker.description.pictures import distributions, outlines
from rai_tracker.description.rarity import coarse_mean, coarse_means, is_dominated
from rai_tracker.description.records import ClusterSize, Description, Profile
from rai_tracker.description.small_cells import hidden_in_list, is_small, published
from rai_tracker.description.tallies import (
    Coded,
    cross_counts,
    group_tallies,
    is_categorical,
    nameable_values,
    picked_tally,
    shown_clusters,
    tally,
)
from rai_tracker.description.tree_words import tree_in_words
from rai_tracker.metrics.contract import Tree

MOST_PROFILES = 200
MOST_PROFILE_VALUES = 1000
MOST_OUTCOME_VALUES = 10


def describe(clustering: Clustering, tree: Tree | None) -> Description:
    dataset, clusters = clustering.dataset, clustering.derive(shown_clusters)
    # Sensitive columns have their own tables, whose hidden cells a profile could give away.
    sensitive = {column for grouping in dataset.groupings for column in grouping.columns}
    profiled = [column for column in dataset.features if column not in sensitive]
    nodes, rules = ([], []) if tree is None else tree_in_words(dataset.sample, tree, clustering.sample.labels)
    description = Description(
        clusters=[
            ClusterSize(name=name, rows=rows) for name, rows in zip(clusters.labels, clusters.sizes, strict=True)
        ],
        tree=nodes,
        rules=rules,
        tree_accuracy=None if tree is None else tree.accuracy,
        profiles=[
            (_commonest if dataset.derive(is_categorical, column) else _means)(dataset, column, clusters)
            for column in profiled[:MOST_PROFILES]
        ],
        unprofiled_columns=len(profiled[MOST_PROFILES:]),
        distributions=distributions(dataset, profiled[:MOST_PROFILES], clusters),
        outlines=outlines(dataset, clusters),
        groups=[
            counts.table(grouping.name)
            for grouping, counts in zip(dataset.groupings, clustering.derive(group_tallies), strict=True)
        ],
    )
    for column in dataset.outcomes:
        if dataset.derive(is_categorical, column):
            values = dataset.derive(nameable_values, column, MOST_OUTCOME_VALUES)
            description.outcome_counts.append(tally(values.labels, cross_counts(clusters, values)).table(column))
        else:
            description.outcome_means.append(_means(dataset, column, clusters))
    return description


def _means(dataset: Dataset, column: str, clusters: Coded) -> Profile:
    """Means, since a median or an extreme is one person's value."""
    numbers, codes, is_tiny = dataset.numbers(column), clusters.codes, is_small(clusters.sizes)
    # A tiny cluster is set aside, also from the mean of all, or a large one's mean would have to be hidden with it.
    rows, spread = clusters.sizes, dataset.derive(_spread, column)
    if is_tiny.any() or np.isnan(numbers).any():
        present = ~np.isnan(numbers) & ~is_tiny[codes]
        numbers, codes, rows = numbers[present], codes[present], np.bincount(codes[present], minlength=len(rows))
    hidden = np.append(hidden_in_list(rows) | is_tiny, is_small(rows.sum()))
    # The mean of all, and of their clusters, would give those few rows.
    if dataset.derive(_is_dominated, column):
        hidden |= [*(is_dominated(numbers[codes == code]) for code in range(len(rows))), True]
        shown = numbers[~hidden[codes]]
        spread = float(shown.std()) if len(shown) else 0.0
    # With a tiny cluster set aside, another trial's mean of all must not give its rows back.
    step = _telling_step(spread) * (10 if is_tiny.any() else 1)
    means = [*coarse_means(numbers, codes, rows, step), coarse_mean(numbers, step)]
    is_date = pd.api.types.is_datetime64_any_dtype(dataset.table[column])
    values: list[float | str | None] = []
    for mean, count, hide in zip(means, [*rows, rows.sum()], hidden, strict=True):
        if hide or not count:
            values.append(published(count, True) if hide else None)
        else:
            values.append(day_text(math.floor(mean)) if is_date else mean)
    return Profile(column=column, statistic="mean", values=values)


def _spread(dataset: Dataset, column: str) -> float:
    return float(np.nanstd(dataset.numbers(column)))


def _is_dominated(dataset: Dataset, column: str) -> bool:
    return is_dominated(dataset.numbers(column))


def _telling_step(spread: float) -> float:
    """Fine enough to show a hundredth of the column's spread."""
    return 10.0 ** (math.floor(math.log10(spread)) - 2) if 0 < spread < math.inf else 0.01


def _commonest(dataset: Dataset, column: str, clusters: Coded) -> Profile:
    values, is_tiny = dataset.derive(nameable_values, column, MOST_PROFILE_VALUES), is_small(clusters.sizes)
    counts = cross_counts(clusters, values) * ~is_tiny[:, None]
    picks = (np.vstack([counts, values.sizes]) * (np.array(values.labels) != OTHER_VALUES)).argmax(axis=1)
    narrow, places = picked_tally(counts, picks)
    counts, lines = np.vstack([counts, counts.sum(axis=0)]), np.arange(len(picks))
    rows = counts[lines, picks]
    hidden = np.vstack([narrow.hidden, narrow.hidden_totals])[lines, places] | (rows < FEWEST_ROWS)
    shares, decimals = (rows / counts.sum(axis=1).clip(1)).tolist(), 2 if is_tiny.any() else 3
    return Profile(
        column=column,
        statistic="most common",
        values=[values.labels[pick] if n >= FEWEST_ROWS else "<5" for pick, n in zip(picks, rows, strict=True)],
        shares=[None if hide else round(share, decimals) for share, hide in zip(shares, hidden, strict=True)],
    )
