"""What the pictures of a clustering show: coarse shares and outlines, in which no single row can be found."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import entr
from sklearn.utils.extmath import randomized_svd

from rai_tracker.data.columns.dates import day_text
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.description.records import Distribution, Outline
from rai_tracker.description.tallies import Coded, coded, column_values, cross_counts, is_categorical

_MOST_COLUMNS = 6
_MOST_VALUES = 6
_MOST_BINS = 16
_FULL_WEIGHT_ROWS = 100
_TAIL_SHARE = 0.02
_MAPPED_ROWS, _MAPPED_AXES = 5000, 30
_FEWEST_OUTLINED = 10
_SPREAD_WEIGHT = 0.01
"""Of the spread within clusters beside that between them. It only decides an axis that their means leave open."""


class _Binned(NamedTuple):
    values: Coded
    """Of a number, the last bin holds the missing values."""
    is_histogram: bool


def distributions(dataset: Dataset, columns: list[str], clusters: Coded) -> list[Distribution]:
    """Of the columns that tell most about the clusters, on the dataset's sample."""
    if dataset.sample_rows is not None:
        clusters = coded(clusters.labels, clusters.codes[dataset.sample_rows])
    # All but tiny clusters count alike, so that what marks a small one is drawn too.
    weights = 1 / np.maximum(clusters.sizes, _FULL_WEIGHT_ROWS)
    weights /= weights @ clusters.sizes
    found = []
    for column in columns:
        if binned := dataset.derive(_binned, column):
            counts = cross_counts(clusters, binned.values)
            shares = counts * weights[:, None]
            information = entr(shares.sum(axis=0)).sum() - entr(shares).sum()  # But for the clusters' own entropy.
            found.append((information, column, binned, counts))
    return [_distribution(*entry[1:]) for entry in sorted(found, key=lambda entry: -entry[0])[:_MOST_COLUMNS]]


def _distribution(column: str, binned: _Binned, counts: np.ndarray) -> Distribution:
    """Rows are counted in fives, and fewer than five are none."""
    fives = np.where(counts < FEWEST_ROWS, 0, np.rint(counts / FEWEST_ROWS))
    shares = (fives / fives.sum(axis=1, keepdims=True).clip(1)).round(2)
    labels = list(binned.values.labels)
    if binned.is_histogram:
        return Distribution(column=column, is_histogram=True, labels=labels[1:-1], shares=shares[:, :-1].tolist())
    drawn = np.flatnonzero(shares.any(axis=0))
    return Distribution(
        column=column, is_histogram=False, labels=[labels[at] for at in drawn], shares=shares[:, drawn].tolist()
    )


def _binned(dataset: Dataset, column: str) -> _Binned | None:
    """Few values stand for themselves. Other numbers fall between round edges, with open bins at both ends."""
    sample = dataset.sample
    if is_categorical(sample, column, _MOST_VALUES + 1):
        values = column_values(sample, column)
        return _Binned(values.commonest(_MOST_VALUES + (len(values.labels) == _MOST_VALUES + 1), FEWEST_ROWS), False)
    numbers = sample.numbers(column)
    present = np.sort(numbers[np.isfinite(numbers)])
    tail = max(FEWEST_ROWS, int(_TAIL_SHARE * len(present)))
    if len(present) <= 2 * tail or not 0 < (span := present[-1 - tail] - present[tail]) < math.inf:
        return None
    least = max(span / _MOST_BINS, 1.0 if (present == np.rint(present)).all() else 0.0)
    step = next(size for size in 10.0 ** math.floor(math.log10(least)) * np.array([1, 2, 5, 10]) if size >= least)
    edges = step * np.arange(math.floor(present[tail] / step) + 1, math.floor(present[-1 - tail] / step) + 1)
    is_date = pd.api.types.is_datetime64_any_dtype(sample.table[column])
    names = [day_text(math.floor(at)) if is_date else f"{at:{',' * (abs(at) >= 1e4)}.12g}" for at in edges.tolist()]
    codes = np.where(np.isnan(numbers), len(edges) + 1, np.searchsorted(edges - step * 1e-9, numbers))
    return _Binned(coded(("", *names, ""), codes), True)


def outlines(dataset: Dataset, clusters: Coded) -> list[Outline]:
    """On the plane along which the clusters' means differ most. It keeps true distances, so it invents no gap."""
    rows, points = dataset.derive(_mapped_points)
    codes = clusters.codes[rows]
    members = {
        name: own
        for at, name in enumerate(clusters.labels)
        if name.isdigit() and len(own := points[codes == at]) >= _FEWEST_OUTLINED
    }
    if len(members) < 2:
        return []
    spread = np.cov(points.T)
    means, sizes = [own.mean(axis=0) for own in members.values()], list(map(len, members.values()))
    between = np.cov(means, rowvar=False, fweights=sizes)
    plane = np.linalg.eigh(between + _SPREAD_WEIGHT * spread)[1][:, :-3:-1]
    unit = np.sqrt(plane[:, 0] @ spread @ plane[:, 0]) or 1.0
    return [_outline(int(name), own @ plane / unit) for name, own in members.items()]


def _outline(cluster: int, places: np.ndarray) -> Outline:
    ordered = np.sort(places, axis=0)
    places = places.clip(ordered[2], ordered[-3])  # Or a far row would stretch the outline towards itself.
    variances, directions = np.linalg.eigh(np.cov(places.T))
    (x, y), (narrow, wide) = places.mean(axis=0).round(1), np.sqrt(variances.clip(0)).round(1)
    angle = math.degrees(math.atan2(directions[1, 1], directions[0, 1]))
    return Outline(cluster=cluster, x=x + 0.0, y=y + 0.0, wide=wide, narrow=narrow, angle=5 * round(angle / 5) % 180)


def _mapped_points(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    drawn = dataset.drawn_rows(_MAPPED_ROWS)
    rows = np.arange(len(dataset)) if drawn is None else drawn
    points = dataset.points[rows] - dataset.points[rows].mean(axis=0)
    points /= np.abs(points).max() or 1.0
    if min(points.shape) > _MAPPED_AXES:
        points = points @ randomized_svd(points, _MAPPED_AXES, n_iter=2, random_state=0)[2].T
    return rows, np.column_stack([points, np.zeros(len(rows))])  # A single column still makes a plane.
