"""How many classes a table supports: the likeliest model that comes back in other halves of the people."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rai_tracker.algorithms.classes.columns import ClassTable
from rai_tracker.algorithms.classes.em import Cells, Covariance, Em, icl
from rai_tracker.algorithms.classes.information import entropy, gain
from rai_tracker.algorithms.clustering import jaccard_overlaps

COMES_BACK = 0.75
LEAST_SHARED = 1.25
"""What the columns tell of the classes, over the most that one column can."""
_COVARIANCES: tuple[Covariance, ...] = ("independent", "shared")
"""Classes with their own may differ in nothing but spread, which describes nobody."""
_NO_PEAK = 9
_FEWEST_HALVES, _MOST_HALVES, _ROWS_IN_HALVES = 4, 16, 3_000


class Option(NamedTuple):
    clusters: int
    covariance: Covariance
    labels: np.ndarray
    icl: float


@dataclass(eq=False)
class ClassSearch:
    """`LatentClasses` with the same seed gives each option's labels again."""

    table: ClassTable
    counts: range
    seed: int

    @cached_property
    def cells(self) -> Cells:
        return self.table.cells()

    @cached_property
    def options(self) -> list[Option]:
        """By falling ICL. BIC alone would take many classes that overlap."""
        if not len(self.cells.weights):
            return []
        options = []
        for count, start in Em().starts(self.cells, self.counts, self.seed).items():
            for covariance in _COVARIANCES[: 1 + (self.cells.numbers.shape[1] > 1)]:
                fitted = Em(covariance=covariance).converged(self.cells, start)
                options.append(Option(count, covariance, fitted.memberships.argmax(axis=0), icl(self.cells, fitted)))
        best, price = max(options, key=lambda option: option.icl), 0.0
        # Where columns are related within classes, ICL rises with every class. Then it is the elbow that counts.
        if best.clusters >= _NO_PEAK:
            of_one = icl(self.cells, Em(covariance="shared").converged(self.cells, np.ones((1, len(self.cells)))))
            price = max(0.0, best.icl - of_one) / (best.clusters - 1)
        return sorted(options, key=lambda option: price * option.clusters - option.icl)

    def is_shared(self, option: Option) -> bool:
        """Whether several columns agree on the classes. Otherwise they are one column's lumps, or its skew."""
        told = sum(g.gained - g.by_chance for g in (gain(column, option.labels) for column in self.table.banded))
        return bool(told >= LEAST_SHARED * entropy(np.bincount(option.labels)) / len(option.labels))

    def stability(self, option: Option) -> float:
        """The weakest class's mean Jaccard index, where a model fitted to one half places the other."""
        em, overlaps = Em(covariance=option.covariance), []
        for at, (_, cells, starts) in enumerate(self._halves):
            rows, others, _ = self._halves[at ^ 1]
            placed = em.converged(cells, starts[option.clusters]).parameters.levels(others).argmax(axis=0)
            overlaps.append(jaccard_overlaps(option.labels[rows], placed, option.clusters, option.clusters).max(axis=1))
        return float(np.mean(overlaps, axis=0).min())

    @cached_property
    def _halves(self) -> list[tuple[np.ndarray, Cells, dict[int, np.ndarray]]]:
        """In pairs. A small table's are noisier and cheaper, so it has more."""
        random, rows = np.random.default_rng(self.seed), len(self.cells)
        pairs = np.clip(2 * _ROWS_IN_HALVES // rows, _FEWEST_HALVES, _MOST_HALVES) // 2
        halves = [half for _ in range(pairs) for half in np.array_split(random.permutation(rows), 2)]
        taken = [(half, self.cells.take(half), int(random.integers(2**31))) for half in halves]
        return [(half, cells, Em().starts(cells, self.counts, seed)) for half, cells, seed in taken]
