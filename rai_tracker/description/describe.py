"""Builds the description of a clustering: its tree, profiles, outcomes and groups."""

import math

import numpy as np
import pandas as pd

from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.data.columns.dates import day_text
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import round_mean
from rai_tracker.description.pictures import distributions, outlines
from rai_tracker.description.rarity import is_dominated
from rai_tracker.description.records import ClusterSize, Description, Profile
from rai_tracker.description.small_cells import SMALLEST_SHOWN, hidden_in_list, is_small, published
from rai_tracker.description.tallies import (
    OTHER_VALUES,
    Coded,
    column_values,
    cross_counts,
    group_tallies,
    shown_clusters,
    tally,
)
from rai_tracker.description.tree_words import tree_in_words
from rai_tracker.metrics.contract import Tree

MOST_PROFILES = 200
MOST_PROFILE_VALUES = 1000
MOST_OUTCOME_VALUES = 10
FLAG_VALUES = 2
"""The mean of a number with so few values is a count in disguise, so it is treated as one."""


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
        profiles=[_profile(dataset, column, clusters) for column in profiled[:MOST_PROFILES]],
        unprofiled_columns=len(profiled[MOST_PROFILES:]),
        distributions=distributions(dataset, profiled[:MOST_PROFILES], clusters),
        outlines=outlines(dataset, clusters),
        groups=[
            counts.table(grouping.name)
            for grouping, counts in zip(dataset.groupings, clustering.derive(group_tallies), strict=True)
        ],
    )
    for column in dataset.outcomes:
        values = dataset.derive(_nameable_values, column, MOST_OUTCOME_VALUES)
        if values is None:
            description.outcome_means.append(_means(dataset, column, clusters))
        else:
            description.outcome_counts.append(tally(values.labels, cross_counts(clusters, values)).table(column))
    return description


def _nameable_values(dataset: Dataset, column: str, most: int) -> Coded | None:
    values = column_values(dataset, column, FLAG_VALUES)
    return values and values.commonest(most, least_rows=SMALLEST_SHOWN)


def _profile(dataset: Dataset, column: str, clusters: Coded) -> Profile:
    values = dataset.derive(_nameable_values, column, MOST_PROFILE_VALUES)
    return _means(dataset, column, clusters) if values is None else _commonest(column, values, clusters)


def _means(dataset: Dataset, column: str, clusters: Coded) -> Profile:
    """Means, since a median or an extreme is one person's value; and coarse, or a mean times its rows could be one."""
    numbers, codes, rows = dataset.numbers(column), clusters.codes, clusters.sizes
    # A tiny cluster is set aside, also from the mean of all, or a large one's mean would have to be hidden with it.
    is_tiny = is_small(rows)
    if not (present := ~np.isnan(numbers) & ~is_tiny[codes]).all():
        numbers, codes = numbers[present], codes[present]
        rows = np.bincount(codes, minlength=len(rows))
    sums = np.bincount(codes, weights=numbers, minlength=len(rows))
    hidden = np.append(hidden_in_list(rows) | is_tiny, 0 < rows.sum() < SMALLEST_SHOWN)
    is_date = pd.api.types.is_datetime64_any_dtype(dataset.table[column])
    spread = dataset.derive(_spread, column)
    # The mean of all, and of their clusters, would give those few rows.
    if dominated := dataset.derive(_is_dominated, column):
        hidden |= [*(is_dominated(numbers[codes == code]) for code in range(len(rows))), True]
        shown = numbers[~hidden[codes]]
        spread = float(shown.std()) if len(shown) else 0.0
    # With a tiny cluster set aside, another trial's mean of all must not give its rows back.
    finest = _telling_step(spread) * (10 if is_tiny.any() else 1)
    counts, farthest = np.append(rows, rows.sum()), np.zeros(len(rows) + 1)
    means = np.append(sums, sums.sum()) / np.maximum(counts, 1)
    np.maximum.at(farthest, codes, np.abs(numbers - means[codes]))
    farthest[-1] = np.abs(numbers - means[-1]).max(initial=0)
    values: list[float | str | None] = []
    for mean, far, count, hide in zip(means.tolist(), farthest.tolist(), counts.tolist(), hidden, strict=True):
        if hide or not count:
            values.append(published(count, True) if hide else None)
        else:
            rounded = round_mean(mean, max(far / count, finest / 2))
            values.append(day_text(math.floor(rounded)) if is_date else rounded)
    separation = None
    if rows[~is_tiny].all() and rows.any() and not dominated and 0 < spread < math.inf:
        offsets = (sums / rows.clip(1) - sums.sum() / rows.sum()) / spread
        separation = round(float(np.average(offsets**2, weights=rows)), 2)
    return Profile(column=column, statistic="mean", values=values, separation=separation)


def _spread(dataset: Dataset, column: str) -> float:
    return float(np.nanstd(dataset.numbers(column)))


def _is_dominated(dataset: Dataset, column: str) -> bool:
    return is_dominated(dataset.numbers(column))


def _telling_step(spread: float) -> float:
    """Fine enough to show a hundredth of the column's spread."""
    return 10.0 ** (math.floor(math.log10(spread)) - 2) if 0 < spread < math.inf else 0.01


def _commonest(column: str, values: Coded, clusters: Coded) -> Profile:
    counts = cross_counts(clusters, values) * ~is_small(clusters.sizes)[:, None]
    sizes = counts.sum(axis=1)
    named = np.array(values.labels) != OTHER_VALUES
    winners, places = np.unique((np.vstack([counts, values.sizes]) * named).argmax(axis=1), return_inverse=True)
    # Only these values are ever shown, so this narrow table holds all that a reader could subtract from.
    narrow = tally((), np.column_stack([counts[:, winners], sizes - counts[:, winners].sum(axis=1)]))
    lines = np.arange(len(places))
    rows = np.vstack([narrow.counts, narrow.counts.sum(axis=0)])[lines, places]
    hidden = np.vstack([narrow.hidden, narrow.hidden_totals])[lines, places] | (rows < SMALLEST_SHOWN)
    shares = rows / np.append(sizes, sizes.sum()).clip(1)
    decimals = 2 if is_small(clusters.sizes).any() else 3
    return Profile(
        column=column,
        statistic="most common",
        values=[values.labels[winners[p]] if n >= SMALLEST_SHOWN else "<5" for p, n in zip(places, rows, strict=True)],
        shares=[None if hide else round(float(share), decimals) for share, hide in zip(shares, hidden, strict=True)],
    )
