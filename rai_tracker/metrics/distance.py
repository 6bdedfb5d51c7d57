"""The scoring distance, over the dataset's fixed sample."""

from collections.abc import Callable

import numpy as np

from rai_tracker.data.dataset import Dataset
from rai_tracker.kernels.rulers import Ruler, cosine, euclidean, manhattan

_RULERS: dict[str, Callable[[np.ndarray], Ruler]] = {"euclidean": euclidean, "manhattan": manhattan, "cosine": cosine}


def sample_ruler(dataset: Dataset) -> Ruler:
    """Measures between the rows of `dataset.sample`. Call it through `dataset.derive`."""
    if dataset.space.distance == "gower":
        # The sum over columns rather than the mean: every metric is a ratio or a ranking of distances.
        return manhattan(_gower_coordinates(dataset), cap=1.0)
    return _RULERS[dataset.space.distance](dataset.sample.points)


def _gower_coordinates(dataset: Dataset) -> np.ndarray:
    """One per source column: a number over its range in the whole table, or a whole-numbered category code."""
    points, lows, spans = dataset.sample.points, dataset.points.min(axis=0), np.ptp(dataset.points, axis=0)
    columns: dict[str, np.ndarray] = {}
    for index, axis in enumerate(dataset.axes):
        if axis.kind in ("number", "date"):
            columns[axis.column] = (points[:, index] - lows[index]) / (spans[index] or 1)
        else:
            code = np.rint(points[:, index] * axis.scale + axis.offset)
            columns[axis.column] = columns.get(axis.column, 0) + code * (index + 1)
    return np.column_stack(list(columns.values()))
