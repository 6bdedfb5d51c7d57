"""How much a clustering tells about each column."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from rai_tracker.algorithms.classes.columns import Answers, class_columns
from rai_tracker.data.dataset import Dataset


class Gain(NamedTuple):
    """Log-likelihoods of one column, per row of the table, times the column's weight."""

    gained: float
    """When its answers are described by their cluster, and not by the table."""
    by_chance: float
    most: float


def banded_columns(dataset: Dataset) -> list[Answers]:
    """For `Dataset.derive`. In bands, a number counts alike whatever its shape, its typos or its transform."""
    return class_columns(dataset.typed, in_bands=True)[0]


def gain(column: Answers, labels: np.ndarray) -> Gain:
    """A missing cell, and a row with a negative label, gain nothing."""
    width = len(column.kept)
    cells = (labels.astype(np.intp) * width + column.codes)[(column.codes >= 0) & (labels >= 0)]
    counts = np.bincount(cells, minlength=max(1, labels.max() + 1) * width).reshape(-1, width)
    sizes, totals, scale = counts.sum(axis=1), counts.sum(axis=0), column.weight / len(labels)
    most = entropy(totals)
    freedom = max(0, len(sizes[sizes > 0]) - 1) * (len(totals[totals > 0]) - 1)
    return Gain(scale * max(0.0, most + entropy(sizes) - entropy(counts)), scale * freedom / 2, scale * most)


def entropy(counts: np.ndarray) -> float:
    """Times the rows."""
    return float(xlogy(counts.sum(), counts.sum()) - xlogy(counts, counts).sum())
