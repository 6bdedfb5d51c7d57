from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from rai_tracker.prediction.rules.rule import Rule


@dataclass(frozen=True, kw_only=True, eq=False)
class Centres(Rule):
    """The least squared distance to a centre, plus the offsets of the row's groups."""

    kind = "centres"
    centres: np.ndarray
    offsets: np.ndarray
    """Groups by clusters."""

    @classmethod
    def of_estimator(cls, estimator: Any, groups: list[np.ndarray]) -> Self:
        centres = np.array(estimator.cluster_centers_, dtype=float)
        offsets = [
            pd.DataFrame(estimator.offsets_[at], index=estimator.groups_[at]).reindex(counted, fill_value=0.0)
            for at, counted in enumerate(groups)
        ]
        no_groups = np.empty((0, len(centres)))
        return cls(clusters=np.arange(len(centres)), centres=centres, offsets=np.vstack([no_groups, *offsets]))

    def only(self, used: np.ndarray, clusters: np.ndarray) -> Self:
        return replace(self, clusters=clusters, centres=self.centres[used], offsets=self.offsets[:, used])

    @property
    def landmarks(self) -> np.ndarray:
        return self.centres

    def affinities(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return self.from_products(points @ self.centres.T, groups)

    def from_products(self, products: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return 2 * products - np.square(self.centres).sum(axis=1) - groups @ self.offsets

    def terms(self, points: np.ndarray, groups: np.ndarray, component: int) -> np.ndarray:
        centre = self.centres[component]
        return np.column_stack(
            [(2 * points - centre) * centre, groups * -self.offsets[:, component], np.zeros(len(points))]
        )

    @property
    def tie(self) -> float:
        return 1e-12 * float(self.centres.var(axis=0).sum())
