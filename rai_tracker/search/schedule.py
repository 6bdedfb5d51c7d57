"""Where a sweep spends its trials: a fixed opening, and then the sampler's choices among the trials that could win."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rai_tracker.algorithms.space import SearchSpace
from rai_tracker.evaluation.ranking import NEAR_COUNTS, Ranking
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.search.points import OptunaSpace, Point


@dataclass(frozen=True, eq=False)
class Schedule:
    spaces: Mapping[str, SearchSpace]
    ranking: Ranking
    random_trials: int
    """For each algorithm that has no first trial to open with."""

    @cached_property
    def opening(self) -> list[Point]:
        """The first trials. What a point leaves open is drawn at random."""
        if (reference := self.ranking.reference) is None:
            return [*self._low_counts(), *self._random([n for n, s in self.spaces.items() if not _opens(s)])]
        hopeful = [name for name in self.spaces if self._could_win(name)]
        others = [name for name in self.spaces if name not in hopeful]
        return [
            *(self._first(name, reference.clusters) for name in hopeful if self._knows_count(name)),
            *self._neighbours(hopeful, reference.clusters),
            *self._random([name for name in hopeful if not self._knows_count(name)]),
            # One trial each shows what the conditions cost, and can stand in where one is lifted.
            *(self._first(name, reference.clusters) for name in others),
        ]

    @cached_property
    def searched(self) -> OptunaSpace:
        """What the sampler chooses from."""
        open_ = {name: space for name, space in self.spaces.items() if not space.algorithm.is_natural} or self.spaces
        return OptunaSpace({name: space for name, space in open_.items() if self._could_win(name)} or open_)

    @cached_property
    def fixed(self) -> dict[str, Any]:
        """What the reference settles. The sampler leaves that alone while there is anything else to try."""
        if (reference := self.ranking.reference) is None:
            return {}
        return {
            f"{name}.{param}": value
            for name, space in self.searched.spaces.items()
            for param, value in self._first(name, reference.clusters).values.items()
            if param == space.algorithm.count or param in reference.params
        }

    def spared(self, results: Sequence[Evaluation]) -> set[str]:
        """While a plain model leads and is fair, the fair algorithms could neither win nor be its alternative."""
        leader = self.ranking.standings(results).winner if self.ranking.reference else None
        if leader is None or leader.fitted_with_sensitive or not leader.verdict.reaches():
            return set()
        fair = {name for name, space in self.spaces.items() if space.algorithm.groups != "none"}
        return fair - set(self.ranking.asked_for)

    def _could_win(self, name: str) -> bool:
        algorithm, ranking = self.spaces[name].algorithm, self.ranking
        is_barred = algorithm.places_with_groups or (algorithm.rule == "learned" and ranking.reference is not None)
        return ranking.by_score or name in ranking.asked_for or not is_barred

    def _knows_count(self, name: str) -> bool:
        return self.spaces[name].algorithm.count is not None or self.spaces[name].algorithm.is_natural

    def _first(self, name: str, count: int | None) -> Point:
        """The algorithm's own first settings, and the reference's where it has the same ones."""
        space, reference = self.spaces[name], self.ranking.reference
        wanted = dict((space.algorithm.first_trials or {}).get("params", {}))
        wanted |= reference.params if reference and count == reference.clusters else {}
        wanted |= {str(space.algorithm.count): count} if count in space.counts else {}
        holds = OptunaSpace(self.spaces).holds
        return Point(name, {p: v for p, v in wanted.items() if p in space.dimensions and holds(Point(name, {p: v}))})

    def _neighbours(self, names: list[str], count: int) -> Iterator[Point]:
        """The nearest counts first, each with the first algorithm that takes it."""
        for step in range(1, NEAR_COUNTS + 1):
            for other in (count - step, count + step):
                yield from [self._first(name, other) for name in names if other in self.spaces[name].counts][:1]

    def _low_counts(self) -> Iterator[Point]:
        for name, space in self.spaces.items():
            if (first := space.algorithm.first_trials) is not None:
                counts = [count for count in space.counts if count <= first.get("max_clusters", count)]
                yield from (
                    self._first(name, count) for count in (counts if space.counts else [None])[: first.get("most")]
                )

    def _random(self, names: list[str]) -> Iterator[Point]:
        return (Point(name, {}) for _ in range(self.random_trials) for name in names)


def _opens(space: SearchSpace) -> bool:
    return space.algorithm.first_trials is not None
