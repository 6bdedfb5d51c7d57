"""The rule of a mixture with one covariance, and of a model that imitates its labels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rai_tracker.data.disclosure import RARE_VALUE
from rai_tracker.data.encoding.typed import SqlRow, TypedTable
from rai_tracker.rules.fitted import Fitted
from rai_tracker.rules.rule import Rule


@dataclass(frozen=True, kw_only=True, eq=False)
class Linear(Rule):
    """The highest weighted sum of the points and the groups. A cluster with a bent border has several components."""

    kind = "linear"
    holds = "a weight for each column and segment"
    by_component = ("weights", "offsets", "constants")
    has_probability = True
    weights: np.ndarray
    offsets: np.ndarray
    """Components by groups."""
    constants: np.ndarray

    @classmethod
    def of_estimator(cls, estimator: Any, table: TypedTable) -> Self:
        """`coef_` has a line per cluster, with a weight for each axis and then for each group that it reads."""
        weights, offsets = np.hsplit(np.array(estimator.coef_, dtype=float), [table.width])
        constants = np.array(estimator.intercept_, dtype=float)
        return cls(clusters=np.arange(len(weights)), weights=weights, offsets=offsets, constants=constants)

    @property
    def reads_groups(self) -> bool:
        return bool(self.offsets.size)

    def published(self, fitted: Fitted) -> Self:
        """Only the differences between components decide, so nothing else is kept."""
        weights, offsets, constants = (a - a.mean(axis=0) for a in (self.weights, self.offsets, self.constants))
        means, farthest = fitted.means, fitted.farthest(fitted.means)
        # A row pulls at a weight as it does at a mean, over the axis's variance, and also changes that variance.
        spread = np.sqrt(np.average(fitted.variances, 0, fitted.sizes) + means.var(axis=0))
        spread[np.ptp(means, axis=0) + farthest.max(axis=0) < 1e-9] = np.inf
        pull = farthest / spread * (1 / spread + np.abs(weights))
        coarse = fitted.coarse(weights / fitted.stretch, pull / fitted.stretch)
        coarse[:, [axis.categories == (RARE_VALUE,) for f in fitted.published.features for axis in f.axes]] = 0
        # Each component keeps its affinity at its own mean.
        constants = constants + (weights * means).sum(axis=1) - (coarse * fitted.moved(means)).sum(axis=1)
        return replace(self, weights=coarse, offsets=fitted.coarse(offsets, 1), constants=fitted.coarse(constants, 1))

    def affinities(self, table: TypedTable) -> np.ndarray:
        return table.dot(self.weights.T) + table.members @ self.offsets.T + self.constants

    def terms(self, table: TypedTable, component: int) -> np.ndarray:
        terms = np.hstack([table.points * self.weights[component], table.members * self.offsets[component]])
        return np.column_stack([table.by_column(terms), np.full(len(table), self.constants[component])])

    def sql(self, row: SqlRow) -> str:
        return self.sql_of_highest(row, list(map(row.dot, self.weights, self.constants, self.offsets)))
