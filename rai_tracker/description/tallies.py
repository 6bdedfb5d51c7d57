"""Rows counted by cluster and by value, at a bounded size, with the cells that must stay hidden."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rai_tracker.algorithms.clustering import NOISE, Clustering
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import FEWEST_ROWS, MISSING, OTHER_VALUES, rare_group
from rai_tracker.description.records import NOISE_NAME, POOLED_NAME, CountTable
from rai_tracker.description.small_cells import hidden_in_list, hidden_in_table, published

MOST_CLUSTERS = 50
MOST_GROUPS = 50
FLAG_VALUES = 2
"""The mean of a number with so few values is a count in disguise, so it is treated as one."""


@dataclass(frozen=True, eq=False)
class Coded:
    """A value for every row, as an index into `labels`."""

    labels: tuple[str, ...]
    codes: np.ndarray
    sizes: np.ndarray

    def commonest(self, most: int, least_rows: int = 1) -> "Coded":
        """Only those labels, with the rows of all others pooled."""
        largest = np.argsort(-self.sizes, kind="stable")[:most]
        kept = np.sort(largest[self.sizes[largest] >= least_rows])
        places = np.full(len(self.labels), len(kept))
        places[kept] = np.arange(len(kept))
        rest = [OTHER_VALUES] * bool(self.sizes[kept].sum() < len(self.codes))
        return coded((*(self.labels[at] for at in kept), *rest), places[self.codes])


@dataclass(frozen=True, eq=False)
class Tally:
    labels: tuple[str, ...]
    counts: np.ndarray
    hidden: np.ndarray
    hidden_totals: np.ndarray

    def table(self, column: str) -> CountTable:
        return CountTable(
            column=column,
            labels=list(self.labels),
            counts=[list(map(published, *row)) for row in zip(self.counts.tolist(), self.hidden.tolist(), strict=True)],
            totals=list(map(published, self.counts.sum(axis=0), self.hidden_totals)),
        )


def coded(labels: tuple[str, ...], codes: np.ndarray) -> Coded:
    return Coded(labels, codes.astype(np.min_scalar_type(len(labels))), np.bincount(codes, minlength=len(labels)))


def shown_clusters(clustering: Clustering) -> Coded:
    """The first clusters by number, then all further ones as one, then noise."""
    sizes = np.bincount(clustering.labels + 1)[1:]
    numbers = np.flatnonzero(sizes)[:MOST_CLUSTERS]
    places = np.full(len(sizes) + 1, len(numbers))
    places[numbers], places[NOISE] = np.arange(len(numbers)), len(numbers) + 1
    return coded((*map(str, numbers), POOLED_NAME, NOISE_NAME), places[clustering.labels]).commonest(MOST_CLUSTERS + 2)


def is_categorical(dataset: Dataset, column: str, most_numbers: int = FLAG_VALUES) -> bool:
    """Numbers and dates count as such if they have no more values than that."""
    series = dataset.table[column]
    return isinstance(series.dtype, pd.CategoricalDtype) or all(
        part.nunique() <= most_numbers for part in (series.head(1000), series)
    )


def column_values(dataset: Dataset, column: str) -> Coded:
    """A column as categories, missing being one."""
    codes, values = pd.factorize(dataset.table[column], sort=True)
    labels = tuple(f"{value:.15g}" if isinstance(value, float) else str(value) for value in values)
    if (codes < 0).any():
        return coded((*labels, MISSING), np.where(codes < 0, len(labels), codes))
    return coded(labels, codes)


def nameable_values(dataset: Dataset, column: str, most: int) -> Coded:
    return column_values(dataset, column).commonest(most, least_rows=FEWEST_ROWS)


def cross_counts(clusters: Coded, values: Coded) -> np.ndarray:
    height, width = len(clusters.labels), len(values.labels)
    cells = clusters.codes.astype(np.intp) * width + values.codes
    return np.bincount(cells, minlength=height * width).reshape(height, width)


def tally(labels: tuple[str, ...], counts: np.ndarray) -> Tally:
    return Tally(labels, counts, hidden_in_table(counts), hidden_in_list(counts.sum(axis=0)))


def picked_tally(counts: np.ndarray, picks: np.ndarray) -> tuple[Tally, np.ndarray]:
    """Where only some values are ever shown: all that a reader could subtract from, and each pick's place in it."""
    shown, places = np.unique(picks, return_inverse=True)
    return tally((), np.column_stack([counts[:, shown], counts.sum(axis=1) - counts[:, shown].sum(axis=1)])), places


def all_groups(dataset: Dataset, position: int) -> Coded:
    """A group of under five rows has no name, as the name would point to them."""
    groups = coded(dataset.groupings[position].labels, dataset.groupings[position].codes)
    is_named = groups.sizes >= FEWEST_ROWS
    return replace(
        groups, labels=tuple(name if is_named[at] else rare_group(at) for at, name in enumerate(groups.labels))
    )


def group_tallies(clustering: Clustering) -> list[Tally]:
    """One per grouping. The description and the findings share them, so neither shows what the other hides."""
    dataset, clusters = clustering.dataset, clustering.derive(shown_clusters)
    groups = [dataset.derive(all_groups, place).commonest(MOST_GROUPS) for place in range(len(dataset.groupings))]
    tallies = [tally(values.labels, cross_counts(clusters, values)) for values in groups]
    for place, grouping in enumerate(dataset.groupings):
        overlapping = [
            tallies[other_place]
            for other_place, other in enumerate(dataset.groupings)
            if set(other.columns) & set(grouping.columns)
        ]
        if len(grouping.columns) > 1 and len(overlapping) > 1:
            tallies[place] = _without_shared_sums(tallies[place], overlapping)
    return tallies


def _without_shared_sums(intersection: Tally, overlapping: list[Tally]) -> Tally:
    """The table of `sex` gives sums within that of `sex*race`, so a line with a secret in either is hidden whole."""
    lines = np.any([other.hidden.any(axis=1) for other in overlapping], axis=0)
    totals = any(other.hidden_totals.any() for other in overlapping)
    return replace(
        intersection, hidden=intersection.hidden | lines[:, None], hidden_totals=intersection.hidden_totals | totals
    )
