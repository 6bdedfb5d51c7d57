"""Search ranges that follow the data: a quantile becomes a distance."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors

from rai_tracker.algorithms.algorithm import Dimension
from rai_tracker.data.dataset import Dataset
from rai_tracker.errors import ConfigError
from rai_tracker.kernels.threads import serial_libraries

_PROBES = 1_000
_MOST_ROWS = 50_000
_LISTED_NEIGHBOURS = 64


def in_data_units(
    dimension: Dimension, value: float, params: Mapping[str, Any], dataset: Dataset, max_rows: int | None
) -> float:
    """The positive distance at the quantile `value`, among the rows that a fit capped at `max_rows` sees.

    A row is its own first neighbour, as in DBSCAN. Distances follow the `metric` in `params`, if it has one.
    """
    if not 0 <= value <= 1:
        raise ConfigError(f"A range in {dimension.unit} holds the value {value}. Keep it between 0 and 1.")
    rows = min(len(dataset), max_rows or len(dataset))
    metric = params.get("metric", "euclidean")
    if dimension.unit == "distance_quantile":
        distances = dataset.derive(_pair_distances, min(rows, _PROBES), metric)
    else:
        distances = _neighbour_distances(dataset, rows, _neighbour_rank(dimension, params), metric, value)
    distance = float(np.quantile(distances, value)) if len(distances) else 0.0
    return _rounded_up(distance) if distance > 0 else 1.0  # Where all rows are equal, any distance will do.


def _neighbour_rank(dimension: Dimension, params: Mapping[str, Any]) -> int:
    rank = params.get(dimension.neighbours) if isinstance(dimension.neighbours, str) else dimension.neighbours
    if not isinstance(rank, int | np.integer) or rank < 1:
        raise ConfigError(
            f"A range in neighbour_quantile has neighbours: {dimension.neighbours}, which is {rank!r}. "
            "Make it a whole number of at least 1, or the name of a parameter that holds one."
        )
    return int(rank)


def _neighbour_distances(dataset: Dataset, rows: int, rank: int, metric: str, quantile: float) -> np.ndarray:
    measured = min(rows, _MOST_ROWS)
    rank = 1 + math.ceil((rank - 1) * measured / rows)  # The same ball holds fewer rows of a thinner sample.
    distances, rows_within = dataset.derive(_nearest_distinct_rows, measured, max(rank, _LISTED_NEIGHBOURS), metric)
    last = distances.shape[1] - 1
    column = np.minimum((rows_within < rank).sum(axis=1), last)
    # A row with enough copies has its neighbour at distance 0. It counts as a distance that grows with the quantile,
    # from short of the nearest different row to past it, so that a search tries both.
    return np.where(column > 0, distances[np.arange(len(column)), column], 1.5 * quantile * distances[:, min(1, last)])


@serial_libraries()  # The workers have the other cores.
def _nearest_distinct_rows(dataset: Dataset, rows: int, count: int, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """For some probe rows: the distances to the nearest distinct rows, and how many rows lie within each."""
    distinct, copies = np.unique(_drawn_points(dataset, rows), axis=0, return_counts=True)
    search = NearestNeighbors(n_neighbors=min(count, len(distinct)), algorithm="brute", metric=metric).fit(distinct)
    distances, nearest = search.kneighbors(_drawn_points(dataset, min(rows, _PROBES)))
    distances[:, 0] = 0  # The probe itself, whatever rounding made of it.
    return distances, copies[nearest].cumsum(axis=1)


def _pair_distances(dataset: Dataset, rows: int, metric: str) -> np.ndarray:
    """The distances between drawn rows that differ."""
    distinct, kinds = np.unique(_drawn_points(dataset, rows), axis=0, return_inverse=True)
    first, second = (kinds[side] for side in np.triu_indices(rows, 1))
    return pairwise_distances(distinct, metric=metric)[first, second][first != second]


def _drawn_points(dataset: Dataset, count: int) -> np.ndarray:
    rows = dataset.drawn_rows(count)
    return dataset.points if rows is None else dataset.points[rows]


def _rounded_up(distance: float) -> float:
    """To four significant digits, and strictly up: in tables of categories many pairs lie at this very distance."""
    step = 10.0 ** (math.floor(math.log10(distance) + 1e-9) - 3)
    return float(f"{(math.floor(distance / step + 1e-4) + 1) * step:.4g}")
