"""The rule of k-means and its fair relatives."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from rai_tracker.data.encoding.typed import SqlRow, TypedTable
from rai_tracker.rules.fitted import Fitted
from rai_tracker.rules.rule import Rule


@dataclass(frozen=True, kw_only=True, eq=False)
class Centres(Rule):
    """The least squared distance to a centre, plus the offsets of the row's groups."""

    kind = "centres"
    holds = "each segment's centre"
    by_component = ("centres", "offsets")
    centres: np.ndarray
    offsets: np.ndarray
    """Components by groups."""

    @classmethod
    def of_estimator(cls, estimator: Any, table: TypedTable) -> Self:
        centres = np.array(estimator.cluster_centers_, dtype=float)
        if centres.shape[1:] != (table.width,):
            raise ValueError("its centres are in another space than the points")
        offsets = [
            pd.DataFrame(estimator.offsets_[at], index=estimator.groups_[at]).reindex(counted, fill_value=0.0).T
            for at, counted in enumerate(table.counted.values())
        ]
        no_groups = np.empty((len(centres), 0))
        return cls(clusters=np.arange(len(centres)), centres=centres, offsets=np.hstack([no_groups, *offsets]))

    @property
    def reads_groups(self) -> bool:
        return bool(self.offsets.size)

    def blind(self) -> Self:
        return replace(self, offsets=self.offsets[:, :0])

    def published(self, fitted: Fitted) -> Self | None:
        if fitted.is_a_row(self.centres):
            return None
        centres = fitted.coarse(fitted.moved(self.centres), fitted.farthest(self.centres) * fitted.stretch)
        # An offset is what some row at the border would pay to cross it.
        return replace(self, centres=centres, offsets=fitted.coarse(self.offsets, np.abs(self.offsets)))

    def affinities(self, table: TypedTable) -> np.ndarray:
        return 2 * table.dot(self.centres.T) - np.square(self.centres).sum(axis=1) - table.members @ self.offsets.T

    def terms(self, table: TypedTable, component: int) -> np.ndarray:
        centre = self.centres[component]
        terms = np.hstack([(2 * table.points - centre) * centre, table.members * -self.offsets[component]])
        return np.column_stack([table.by_column(terms), np.zeros(len(table))])

    def sql(self, row: SqlRow) -> str:
        parts = zip(self.centres, self.offsets, strict=True)
        return self.sql_of_highest(row, [row.dot(2 * centre, -centre @ centre, -offsets) for centre, offsets in parts])

    @property
    def tie(self) -> float:
        return 1e-12 * float(self.centres.var(axis=0).sum())
