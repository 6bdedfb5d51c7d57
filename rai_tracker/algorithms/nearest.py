"""Each row's nearest sampled row, for algorithms that are fitted to a sample and cannot place the other rows."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from rai_tracker.data.dataset import Dataset


def nearest_drawn(dataset: Dataset, count: int, source: Dataset | None = None) -> np.ndarray:
    """Per row, the position of the nearest of `dataset.drawn_rows(count)`.

    A refit sees `source` less a few rows, so nearly all of its answers are those already found for `source`.
    """
    in_source = None if source is None else _positions_in(source, dataset)
    if source is None or in_source is None:
        return dataset.derive(_nearest, count)[0]
    drawn = dataset.drawn_rows(count)
    assert drawn is not None
    position = np.full(len(source), -1)
    position[in_source[drawn]] = drawn
    source_nearest, source_distances = source.derive(_nearest, count)
    nearest = position[source_nearest[in_source]]
    newcomers = drawn[~np.isin(in_source[drawn], np.asarray(source.drawn_rows(count)))]
    orphans = np.flatnonzero(nearest < 0)
    if len(newcomers):
        candidates, distances = _nearest_among(dataset.points, dataset.points, newcomers)
        nearest = np.where(distances < source_distances[in_source], candidates, nearest)
    if len(orphans):
        nearest[orphans] = _nearest_among(dataset.points[orphans], dataset.points, drawn)[0]
    return nearest


def _nearest(dataset: Dataset, count: int) -> tuple[np.ndarray, np.ndarray]:
    return _nearest_among(dataset.points, dataset.points, np.asarray(dataset.drawn_rows(count)))


def _nearest_among(queries: np.ndarray, points: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places, distances = pairwise_distances_argmin_min(queries, points[rows])
    return rows[places], distances


def _positions_in(source: Dataset, dataset: Dataset) -> np.ndarray | None:
    """Where `source` holds each row of `dataset`, or None unless it holds them all, unchanged."""
    if len(dataset) > len(source):
        return None
    position = np.zeros(max(source.draw_order.max(), dataset.draw_order.max()) + 1, dtype=np.intp)
    position[source.draw_order] = np.arange(len(source))
    rows = position[dataset.draw_order]
    return rows if np.array_equal(source.points[rows], dataset.points) else None
