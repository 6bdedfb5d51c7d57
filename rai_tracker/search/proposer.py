"""Choosing the next trial.

A proposal depends only on the seed, the trial's number, the earlier proposals and a fixed prefix of the results.
So a sweep repeats whichever trial finishes first, and continues from its records as if it had never stopped.
"""

import contextlib
import json
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import optuna
from optuna.samplers import BaseGASampler, RandomSampler
from optuna.study import StudyDirection
from optuna.trial import TrialState

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.space import SearchSpace
from rai_tracker.data.dataset import Dataset
from rai_tracker.evaluation.limits import excess
from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.outcome import has_disparity
from rai_tracker.evaluation.pick import Pick
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.search.points import OptunaSpace, Point

_SAMPLER_ATTEMPTS = 4
_RANDOM_ATTEMPTS = 30
_FAIR_ATTEMPTS = 4
_TURN, _HOPELESS_TURN = 14, 50
"""Past the opening, an algorithm gets one trial in so many; the second, if none of its trials was allowed."""


@dataclass(frozen=True, kw_only=True)
class Strategy:
    objective: Objective
    seed: int
    sampler: Callable[..., Any] | None
    """Makes a sampler from a `seed`; None walks the grid."""
    grid_points: int
    opening_trials: int
    coverage_every: int
    pick: Pick = field(default_factory=Pick)
    fair_impact: float = 0.8
    fair_first: bool = False
    """Under a fairness floor, which the plain algorithms seldom meet."""
    rations: bool = False
    """The trials of every algorithm but the leader's. A sampler knows no costs, and may dwell on a slow loser."""

    def constraints(self, trial: Evaluation) -> dict[str, float]:
        return {"limits": excess(trial), **self.pick.shortfalls(trial)}


@dataclass(frozen=True, eq=False)
class Proposal:
    point: Point
    params: dict[str, Any]


@contextlib.contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


class Proposer:
    def __init__(self, spaces: Mapping[str, SearchSpace], dataset: Dataset, strategy: Strategy) -> None:
        self.space = OptunaSpace(spaces)
        self._searched = OptunaSpace({n: s for n, s in spaces.items() if not s.algorithm.is_natural} or spaces)
        self._dataset = dataset
        self._strategy = strategy
        objectives = len(strategy.objective.aspects) if strategy.objective.name == "pareto" else 1
        self.directions = [StudyDirection.MAXIMIZE] * objectives
        self._study = optuna.create_study(directions=self.directions, sampler=self._sampler(0, 0))
        self._told: list[Evaluation] = []
        self._taken: set[str] = set()
        self._counts_asked: dict[int, int] = {}
        self._algorithms_asked: dict[int, str] = {}
        self._opening = [*self._first_trials(), *self._opening_trials()]

    @property
    def told(self) -> int:
        return len(self._told)

    def claim(self, number: int, algorithm: str, params: dict[str, Any]) -> None:
        """Mark a parameter set as used."""
        self._taken.add(_identity(algorithm, params))
        self._algorithms_asked[number] = algorithm
        if isinstance(count := params.get(self.space.spaces[algorithm].algorithm.count or ""), int):
            self._counts_asked[count] = min(number, self._counts_asked.get(count, number))

    def tell(self, point: Point, evaluation: Evaluation) -> None:
        """Results come in the order of their numbers. A failure is told as a bad result, so the sampler avoids it."""
        self._told.append(evaluation)
        if point.algorithm not in self._searched.spaces:
            return
        self._study.enqueue_trial(self._searched.params(point))
        trial = self._study.ask(self._searched.distributions(point.algorithm))
        for name, shortfall in self._strategy.constraints(evaluation).items():
            trial.set_constraint(name, shortfall)
        if isinstance(sampler := self._study.sampler, BaseGASampler):
            sampler.get_trial_generation(self._study, self._study.get_trials(deepcopy=False)[trial.number])
        self._study.tell(trial, self._strategy.objective.values(evaluation))

    def propose(self, number: int) -> Proposal | None:
        """A parameter set not used yet, or None when the space has no more."""
        for point in self._candidates(number):
            params = self.space.spaces[point.algorithm].params(point.values, self._dataset)
            if _identity(point.algorithm, params) not in self._taken:
                self.claim(number, point.algorithm, params)
                return Proposal(point, params)
        return None

    def _candidates(self, number: int) -> Iterator[Point]:
        strategy = self._strategy
        past_opening = number - len(self._opening)
        if past_opening < 0:
            opening = self._opening[number]
            yield from self._random(number, opening) if opening.algorithm in self._searched.spaces else [opening]
        if strategy.sampler is None:
            yield from self.space.grid(strategy.grid_points)
            return
        if strategy.coverage_every and past_opening >= 0 and past_opening % strategy.coverage_every == 0:
            yield from self._covering(number)
        if strategy.pick.natural and past_opening >= 0 and past_opening % 3 == 1:
            yield from self._fairer(number)
        spent, set_aside = self._spent(number), []
        for point in self._sampled(number):
            if point.algorithm in spent:
                set_aside.append(point)
            else:
                yield point
        hopeful = self._hopeful()
        yield from sorted((p for p in set_aside if p.algorithm in hopeful), key=lambda p: self._rows(p.algorithm))
        yield from self.space.grid(None)

    def _sampled(self, number: int) -> Iterator[Point]:
        for attempt in range(_SAMPLER_ATTEMPTS):
            self._study.sampler = self._sampler(number, attempt)
            trial = self._study.ask()
            point = self._searched.suggested(trial)
            self._study.tell(trial, state=TrialState.FAIL)  # Samplers ignore it; `tell` brings the real result.
            yield point
        yield from self._random(number, None)

    def _spent(self, number: int) -> set[str]:
        """The algorithms that have had their share of the trials before this one."""
        if not self._strategy.rations or not (ranked := self._ranked()):
            return set()
        hopeful = self._hopeful()
        tried = Counter(name for at, name in self._algorithms_asked.items() if len(self._opening) <= at < number)
        others = self.space.spaces.keys() - {ranked[0].algorithm}
        return {name for name in others if tried[name] >= number // (_TURN if name in hopeful else _HOPELESS_TURN)}

    def _hopeful(self) -> set[str]:
        """Algorithms with a trial within the limits. The slow fair ones count only under a floor: see `_fairer`."""
        allowed = {trial.algorithm for trial in self._told if trial.status == "ok"}
        return {n for n in allowed if self._strategy.fair_first or self.space.spaces[n].algorithm.groups == "none"}

    def _rows(self, name: str) -> int:
        """Those that it is fitted on. Trials that are left over go to the algorithms with the fewest."""
        return min(len(self._dataset), self.space.spaces[name].algorithm.max_rows or len(self._dataset))

    @property
    def _natural_count(self) -> int:
        natural = self._dataset.natural
        return int(natural.max()) + 1 if natural is not None and self._strategy.pick.natural else 1

    def _first_trials(self) -> Iterator[Point]:
        openers = {name: s for name, s in self.space.spaces.items() if s.algorithm.first_trials is not None}
        for name, space in sorted(openers.items(), key=lambda item: self._opening_order(item[1].algorithm)):
            first = space.algorithm.first_trials or {}
            values = self._first_values(name)
            counts = [count for count in space.counts if count <= first.get("max_clusters", count)]
            # A fair alternative has the winner's count, which natural segments tell beforehand.
            is_sparing = self._strategy.rations and not self._strategy.fair_first and self._natural_count > 1
            if is_sparing and space.algorithm.groups != "none" and self._natural_count in space.counts:
                counts = [self._natural_count]
            for count in counts[: first.get("most")]:
                yield Point(name, {str(space.algorithm.count): count, **values})
            if not space.counts:
                yield Point(name, values)

    def _opening_order(self, algorithm: Algorithm) -> tuple[bool, bool]:
        return not algorithm.is_natural, (algorithm.groups != "none") != self._strategy.fair_first

    def _opening_trials(self) -> Iterator[Point]:
        opened = {point.algorithm for point in self._first_trials()}
        rounds = self._strategy.opening_trials if self._strategy.sampler else 0
        return (Point(name, {}) for _ in range(rounds) for name in self.space.spaces if name not in opened)

    def _covering(self, number: int) -> Iterator[Point]:
        """The lowest count not asked for yet, with the algorithm that has done best among those that take one."""
        spaces = self.space.spaces
        ranked = [trial.algorithm for trial in self._ranked()]
        untried = {c for s in spaces.values() for c in s.counts if self._counts_asked.get(c, number) >= number}
        for count in sorted(count for count in untried if count >= self._natural_count)[:1]:
            takers = [name for name in (*ranked, *spaces) if count in spaces[name].counts]
            spent, hopeful = self._spent(number), self._hopeful()
            name = min(takers, key=lambda name: (name in spent - hopeful, (name in spent) * self._rows(name)))
            yield from self._random(number, Point(name, {str(spaces[name].algorithm.count): count}))

    def _fairer(self, number: int) -> Iterator[Point]:
        """While the leader is skewed: a model with its count that is fitted to be fair, and places people blind."""
        if not (ranked := self._ranked()) or not has_disparity(ranked[0]):
            return
        count, spaces = len(ranked[0].sizes), self.space.spaces
        blind = [trial for trial in ranked if not trial.uses_sensitive and len(trial.sizes) == count]
        if any(trial.scores.get("disparate_impact", 0) >= self._strategy.fair_impact for trial in blind):
            return
        tried = Counter(trial.algorithm for trial in self._told if len(trial.sizes) == count)
        fair = [n for n, s in spaces.items() if s.algorithm.groups != "none" and not s.algorithm.places_with_groups]
        for name in sorted(fair, key=tried.__getitem__):
            if count in spaces[name].counts and tried[name] < _FAIR_ATTEMPTS:
                counted = {str(spaces[name].algorithm.count): count}
                yield from islice(self._random(number, Point(name, counted | self._first_values(name))), 1)
                yield from self._random(number, Point(name, counted))

    def _ranked(self) -> list[Evaluation]:
        return self._strategy.pick.ranked(self._told, self._strategy.objective)

    def _first_values(self, name: str) -> dict[str, Any]:
        space = self.space.spaces[name]
        given = (space.algorithm.first_trials or {}).get("params", {})
        values = {param: value for param, value in given.items() if param in space.dimensions}
        return values if self.space.holds(Point(name, values)) else {}

    def _random(self, number: int, start: Point | None) -> Iterator[Point]:
        """Random completions of a partial point."""
        study = optuna.create_study(sampler=RandomSampler(seed=self._seed(number, _SAMPLER_ATTEMPTS)))
        for _ in range(_RANDOM_ATTEMPTS):
            if start is not None:
                study.enqueue_trial(self.space.params(start))
            yield self._searched.suggested(study.ask())

    def _sampler(self, number: int, attempt: int) -> Any:
        return (self._strategy.sampler or RandomSampler)(seed=self._seed(number, attempt))

    def _seed(self, number: int, attempt: int) -> int:
        return int(np.random.SeedSequence([self._strategy.seed, number, attempt]).generate_state(1)[0])


def _identity(algorithm: str, params: dict[str, Any]) -> str:
    return json.dumps([algorithm, params], sort_keys=True)
