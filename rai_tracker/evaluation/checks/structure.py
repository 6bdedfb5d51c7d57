"""Tests whether the clusters are tighter than those that the same model finds in unrelated columns."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from rai_tracker.algorithms.clustering import Clustering, scored_codes, sums_of_squares
from rai_tracker.data.cache import DerivedCache
from rai_tracker.data.dataset import Dataset
from rai_tracker.evaluation.checks.contract import Found, ModelCase, NotTested, Stage, check
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.evaluation.ranking import KEPT, LEAST_KEPT
from rai_tracker.wording import rounded_down


def structure(clustering: Clustering, settings: FindingSettings) -> float | None:
    """The clusters' separation over the best one found in shuffled copies, or None if no copy can be compared."""
    sample = clustering.sample
    # Shuffling a lone column gives the same table back.
    if sample.refit is None or len({axis.column for axis in sample.dataset.axes}) < 2:
        return None
    generator, by_chance = clustering.generator("structure"), 0.0
    for _ in range(settings.shuffled_copies):
        copy = shuffled_copy(sample.dataset, generator)
        # Any estimator may refuse a table that it was not tuned for, and the other copies still tell.
        with suppress(Exception):
            by_chance = max(by_chance, separation(copy.points, sample.refit(copy)))
    return separation(sample.points, sample.labels) / by_chance if by_chance else None


@check("The clusters may not be real", Stage.CHOSEN)
def no_structure(case: ModelCase) -> Iterator[Found]:
    """The clusters are no tighter than those that the same model finds in shuffled columns.

    Choose other features.
    """
    value, least = case.evaluation.structure, case.settings.min_structure
    # Shuffling keeps each column's own gaps, so it cannot speak against clusters that keep the natural segments.
    if case.evaluation.scores.get(KEPT, 0) >= LEAST_KEPT:
        return
    if value is None:
        raise NotTested("this model was not fitted again to shuffled columns")
    if value < least:
        yield Found(
            "These clusters are no tighter than the same model finds after each column is shuffled on its own "
            f"(structure {rounded_down(value)}, under {least:g}). They may not be natural groups.",
            {"structure": value},
        )


def separation(points: np.ndarray, labels: np.ndarray) -> float:
    """The sum of squares between clusters over that within them, noise being one cluster."""
    between, total = (float(part.sum()) for part in sums_of_squares(points, scored_codes(labels, "cluster")))
    if np.ptp(labels) == 0 or not total:
        return 0.0
    # Clusters of identical rows have no spread, and the result must stay finite.
    return between / max(total - between, 1e-9 * total)


def shuffled_copy(dataset: Dataset, generator: np.random.Generator) -> Dataset:
    """Each column in an order of its own, the same for all its axes, its values in the table and its groups."""
    orders = {column: generator.permutation(len(dataset)) for column in dataset.features}
    unmoved, points, start = np.arange(len(dataset)), np.empty_like(dataset.points), 0
    for column, axes in groupby(axis.column for axis in dataset.axes):
        block = slice(start, start := start + len(list(axes)))
        points[:, block] = dataset.points[orders[column], block]
    return replace(
        dataset,
        points=points,
        table=pd.DataFrame({name: series.array[orders.get(name, unmoved)] for name, series in dataset.table.items()}),
        groupings=tuple(
            replace(grouping, codes=grouping.codes[orders.get(grouping.columns[0], unmoved)])
            for grouping in dataset.groupings
        ),
        cache=DerivedCache(),
    )
