"""Each row's nearest sampled row, for algorithms that are fitted to a sample and cannot place the other rows."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from rai_tracker.algorithms.rows import Rows
from rai_tracker.data.dataset import Dataset
from rai_tracker.kernels.sparse import nearest_rows

_ROUNDING = 1e-12
_BLOCK_ROWS = 20_000


def nearest_drawn(dataset: Dataset, count: int, wanted: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """For each of the `wanted` rows, the nearest of the `drawn` ones.

    Those are `dataset.drawn_rows(count)` but for a few, so nearly all answers are the ones already found for that.
    """
    rows, usual = Rows.of(dataset), np.asarray(dataset.drawn_rows(count))
    nearest, squares = (part[wanted] for part in dataset.derive(_nearest, count))
    is_orphan = ~np.isin(nearest, drawn)
    if len(newcomers := drawn[~np.isin(drawn, usual)]):
        offered, offered_squares = _nearest_among(rows.take(wanted), rows.take(newcomers))
        is_tied = np.abs(offered_squares - squares) <= _tie(rows)
        is_nearer = offered_squares < squares
        if len(tied := wanted[is_tied]):
            new, old = (_plain_search(rows.take(tied), rows.take(among))[1] for among in (newcomers, usual))
            is_nearer[is_tied] = new < old
        nearest = np.where(is_nearer, offered, nearest)
    if is_orphan.any():
        nearest[is_orphan] = _nearest_among(rows.take(wanted[is_orphan]), rows.take(drawn))[0]
    return nearest


def _nearest(dataset: Dataset, count: int) -> tuple[np.ndarray, np.ndarray]:
    rows = Rows.of(dataset)
    return _nearest_among(rows, rows.take(np.asarray(dataset.drawn_rows(count))))


def _nearest_among(queries: Rows, among: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Positions in the table, and squared distances. scikit-learn's arithmetic decides between rows that tie."""
    places, squares, second = np.zeros(len(queries), np.intp), np.zeros(len(queries)), np.zeros(len(queries))
    if queries.sparse and among.sparse:
        places, squares, second = nearest_rows(queries.sparse, among.sparse, queries.width)
    if len(tied := np.flatnonzero(~(second - squares > _tie(queries)))):
        places[tied], distances = _plain_search(queries.take(tied), among)
        squares[tied] = distances**2
    return among.positions[places], squares


def _plain_search(queries: Rows, among: Rows) -> tuple[np.ndarray, np.ndarray]:
    points = among.points
    places, distances = zip(
        *(pairwise_distances_argmin_min(block.points, points) for block in queries.blocks(_BLOCK_ROWS)), strict=True
    )
    return np.concatenate(places), np.concatenate(distances)


def _tie(rows: Rows) -> float:
    return _ROUNDING * rows.width * rows.table.extent * rows.table.extent
