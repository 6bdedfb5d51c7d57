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

    def terms(self, points: np.ndarray, groups: np.ndarray, component: int) -> np.ndarray:
        """One column of `affinities` as a sum: a term per axis, one per group, and a constant.

        Each may be off by an amount that is the same for all components.
        """
        raise NotImplementedError

    @property
    def tie(self) -> float:
        """Affinities that are no further apart differ by rounding, which a database would do differently."""
        return 0.0

    def best(self, affinities: np.ndarray) -> np.ndarray:
        """Each row's component: the first of those that tie for the highest affinity."""
        highest = np.take_along_axis(affinities, affinities.argmax(axis=1, keepdims=True), axis=1)
        return (affinities >= highest - self.tie).argmax(axis=1)

    def place(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """`groups` has a 0/1 column for each group that the rule uses: none at all for most rules."""
        labels = np.empty(len(points), dtype=np.int32)
        for start in range(0, len(points), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            labels[block] = self.clusters[self.best(self.affinities(points[block], groups[block]))]
        return labels
