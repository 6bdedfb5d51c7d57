"""What every kind of rule provides. Its fields are arrays, which is how it is stored."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

BLOCK_ROWS = 8192


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
    kind: ClassVar[str]
    clusters: np.ndarray
    """The cluster, as users see it, that each column of `affinities` stands for."""

    @classmethod
    def of_estimator(cls, estimator: Any, groups: list[np.ndarray]) -> Self:
        """In the estimator's own numbering. `groups` holds the counted codes of each grouping that it may read."""
        raise NotImplementedError

    def only(self, used: np.ndarray, clusters: np.ndarray) -> Self:
        """The rule without the components that took no row, and with the users' numbers for the others."""
        raise NotImplementedError

    @property
    def landmarks(self) -> np.ndarray | None:
        """The points that the rule holds, none of which may be a person's row."""
        return None

    def affinities(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Rows by `clusters`: a row goes where its affinity is highest."""
        raise NotImplementedError

    def place(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """`groups` has a 0/1 column for each group that the rule uses: none at all for most rules."""
        labels = np.empty(len(points), dtype=np.int32)
        for start in range(0, len(points), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            labels[block] = self.clusters[self.affinities(points[block], groups[block]).argmax(axis=1)]
        return labels
