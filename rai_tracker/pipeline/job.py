"""Everything that a clustering of one table is fitted and scored with."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.clustering import Clustering
from rai_tracker.algorithms.fit import Candidate
from rai_tracker.data.dataset import Dataset
from rai_tracker.evaluation.scorer import Scorer
from rai_tracker.pipeline.numbering import EarlierSegments


@dataclass(frozen=True, kw_only=True, eq=False)
class Job:
    dataset: Dataset
    scorer: Scorer
    algorithms: dict[str, Algorithm]
    seed: int
    like: EarlierSegments | None = None
    has_group_proxy: bool = False
    """A feature by itself tells a sensitive column, so every model counts as reading the group."""

    def candidate(self, name: str, params: dict[str, Any]) -> Candidate | None:
        """None for bare labels, and for a frozen model."""
        return Candidate(self.algorithms[name], params, self.seed) if name in self.algorithms else None

    def clustering(self, name: str, params: dict[str, Any], labels: np.ndarray) -> Clustering:
        if (candidate := self.candidate(name, params)) is None:
            return Clustering(dataset=self.dataset, labels=labels, seed=self.seed).by_person
        return candidate.clustering(self.dataset, labels).by_person

    def uses_sensitive(self, name: str) -> bool:
        clustered_on = any(set(grouping.columns) & set(self.dataset.features) for grouping in self.dataset.groupings)
        return (
            clustered_on
            or self.has_group_proxy
            or (name in self.algorithms and self.algorithms[name].places_with_groups)
        )

    def fitted_with_sensitive(self, name: str) -> bool:
        return self.uses_sensitive(name) or (name in self.algorithms and self.algorithms[name].groups != "none")
