"""The rows that a rule was fitted to, from which it works out how coarse its published figures must be."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from rai_tracker.data.disclosure import FEWEST_ROWS, coarse
from rai_tracker.data.encoding.features import Category, Feature
from rai_tracker.data.encoding.typed import TypedTable

_SHIFTS = 8


class Fitted:
    """The same rows twice: `table` as the estimator saw them, and `published` as the stored model will.

    The latter has coarser means and spreads, and its rare categories are unseen. `components` has each row's.
    """

    def __init__(self, table: TypedTable, published: TypedTable, components: np.ndarray) -> None:
        self.table, self.published, self.components = table, published, components
        self.sizes = np.bincount(components)
        self.grids = np.zeros(len(self.sizes), int)
        """Which of its equally coarse grids each component is rounded to."""

    def coarse(self, figures: np.ndarray, farthest: ArrayLike) -> np.ndarray:
        """Figures with a line per component, each a mean of its rows' values, which lie within `farthest` of it."""
        sizes = self.sizes.reshape(-1, *[1] * (figures.ndim - 1))
        shifts = [_shifts(grid, figures.shape[1:]) for grid in self.grids.tolist()]
        return coarse(figures, np.divide(farthest, sizes), np.array(shifts))

    @cached_property
    def stretch(self) -> np.ndarray:
        """Per axis: what the published encoder makes of a distance of 1."""
        return np.divide(self._after[1], self._before[1], out=np.ones(self.table.width), where=self._after[1] > 0)

    def moved(self, points: np.ndarray) -> np.ndarray:
        """Points of `table`, as the published encoder gives them."""
        return points * self.stretch + (self._before[0] - self._after[0]) * self._after[1]

    def farthest(self, centres: np.ndarray) -> np.ndarray:
        """Components by axes: the distance of the farthest member from its centre, both in `table`."""
        return np.maximum(self._summary[0] - centres, centres - self._summary[1])

    @property
    def means(self) -> np.ndarray:
        """Components by axes, in `table`."""
        return self._summary[2]

    @property
    def variances(self) -> np.ndarray:
        return np.maximum(self._summary[3] - np.square(self.means), 0)

    def is_a_row(self, centres: np.ndarray) -> bool:
        """Whether a centre is a row that few people share, as a medoid or a freshly moved mini-batch centre is."""
        rows = np.arange(len(self.table))
        for column in self.table.columns:
            points, own = column.feature.points(column.values[rows]), centres[self.components[rows], column.axes]
            rows = rows[(np.abs(points - own) < 1e-6).all(axis=1)]
        holders = np.bincount(self.components[rows])
        return bool(((holders > 0) & (holders < FEWEST_ROWS)).any())

    @cached_property
    def _before(self) -> np.ndarray:
        return _offsets_and_factors(self.table.features)

    @cached_property
    def _after(self) -> np.ndarray:
        return _offsets_and_factors(self.published.features)

    @cached_property
    def _summary(self) -> np.ndarray:
        """The highest, the lowest, the mean and the mean squared point of each component."""
        count, order = len(self.sizes), np.argsort(self.components, kind="stable")
        summary, starts = np.empty((4, count, self.table.width)), np.cumsum(self.sizes) - self.sizes
        for column in self.table.columns:
            if isinstance(column.feature, Category):
                points = column.feature.points_by_code
                cells = self.components * len(points) + column.values.astype(np.intp) % len(points)
                rows = np.bincount(cells, minlength=count * len(points)).reshape(count, -1)
                summary[:2, :, column.axes] = np.swapaxes(
                    [(points[n > 0].max(0), points[n > 0].min(0)) for n in rows], 0, 1
                )
                summary[2:, :, column.axes] = rows @ points, rows @ np.square(points)
            else:
                points = column.points[order]
                summary[:2, :, column.axes] = np.maximum.reduceat(points, starts), np.minimum.reduceat(points, starts)
                summary[2:, :, column.axes] = np.add.reduceat(points, starts), np.add.reduceat(points * points, starts)
        summary[2:] /= self.sizes[:, None]
        return summary


def _offsets_and_factors(features: Sequence[Feature]) -> np.ndarray:
    return np.array([(axis.offset, feature.weight / axis.scale) for feature in features for axis in feature.axes]).T


@lru_cache(128)
def _shifts(grid: int, shape: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(grid).integers(_SHIFTS, size=shape) / _SHIFTS if grid else np.zeros(shape)
