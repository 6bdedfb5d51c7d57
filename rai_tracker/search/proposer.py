"""Choosing the next trial.

A proposal depends only on the seed, the trial's number, the earlier proposals and a fixed prefix of the results.
So a sweep repeats whichever trial finishes first, and continues from its records as if it had never stopped.
"""

import contextlib
import json
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.samplers import BaseGASampler, RandomSampler
from optuna.study import StudyDirection
from optuna.trial import TrialState

from rai_tracker.algorithms.space import SearchSpace
from rai_tracker.data.dataset import Dataset
from rai_tracker.evaluation.limits import excess
from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.search.points import OptunaSpace, Point

_SAMPLER_ATTEMPTS = 4
_RANDOM_ATTEMPTS = 30


@dataclass(frozen=True, kw_only=True)
class Strategy:
    objective: Objective
    seed: int
    sampler: Callable[..., Any] | None
    """Makes a sampler from a `seed`; None walks the grid."""
    grid_points: int
    opening_trials: int
    coverage_every: int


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
        self._dataset = dataset
        self._strategy = strategy
        objectives = len(strategy.objective.aspects) if strategy.objective.name == "pareto" else 1
        self.directions = [StudyDirection.MAXIMIZE] * objectives
        self._study = optuna.create_study(directions=self.directions, sampler=self._sampler(0, 0))
        self._told: list[Evaluation] = []
        self._taken: set[str] = set()
        self._counts_asked: dict[int, int] = {}
        self._opening = [*self._first_trials(), *self._opening_trials()]

    @property
    def told(self) -> int:
        return len(self._told)

    def claim(self, number: int, algorithm: str, params: dict[str, Any]) -> None:
        """Mark a parameter set as used."""
        self._taken.add(_identity(algorithm, params))
        if isinstance(count := params.get(self.space.spaces[algorithm].algorithm.count or ""), int):
            self._counts_asked[count] = min(number, self._counts_asked.get(count, number))

    def tell(self, point: Point, evaluation: Evaluation) -> None:
        """Results come in the order of their numbers. A failure is told as a bad result, so the sampler avoids it."""
        self._study.enqueue_trial(self.space.params(point))
        trial = self._study.ask(self.space.distributions(point.algorithm))
        trial.set_constraint("limits", excess(evaluation))
        if isinstance(sampler := self._study.sampler, BaseGASampler):
            sampler.get_trial_generation(self._study, self._study.get_trials(deepcopy=False)[trial.number])
        self._study.tell(trial, self._strategy.objective.values(evaluation))
        self._told.append(evaluation)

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
            yield from self._random(number, self._opening[number])
        if strategy.sampler is None:
            yield from self.space.grid(strategy.grid_points)
            return
        if strategy.coverage_every and past_opening >= 0 and past_opening % strategy.coverage_every == 0:
            yield from self._covering(number)
        for attempt in range(_SAMPLER_ATTEMPTS):
            self._study.sampler = self._sampler(number, attempt)
            trial = self._study.ask()
            point = self.space.suggested(trial)
            self._study.tell(trial, state=TrialState.FAIL)  # Samplers ignore it; `tell` brings the real result.
            yield point
        yield from self._random(number, None)
        yield from self.space.grid(None)

    def _first_trials(self) -> Iterator[Point]:
        openers = {name: s for name, s in self.space.spaces.items() if s.algorithm.first_trials is not None}
        for name, space in sorted(openers.items(), key=lambda item: item[1].algorithm.groups != "none"):
            first = space.algorithm.first_trials or {}
            values = {p: v for p, v in first.get("params", {}).items() if p in space.dimensions}
            values = values if self.space.holds(Point(name, values)) else {}
            counts = [count for count in space.counts if count <= first.get("max_clusters", count)]
            for count in counts[: first.get("most")]:
                yield Point(name, {str(space.algorithm.count): count, **values})
            if not space.counts:
                yield Point(name, values)

    def _opening_trials(self) -> Iterator[Point]:
        opened = {point.algorithm for point in self._first_trials()}
        rounds = self._strategy.opening_trials if self._strategy.sampler else 0
        return (Point(name, {}) for _ in range(rounds) for name in self.space.spaces if name not in opened)

    def _covering(self, number: int) -> Iterator[Point]:
        """The lowest count not asked for yet, with the algorithm that has done best among those that take one."""
        spaces = self.space.spaces
        ranked = [trial.algorithm for trial in self._strategy.objective.ranked(self._told)]
        untried = {c for s in spaces.values() for c in s.counts if self._counts_asked.get(c, number) >= number}
        for count in sorted(untried)[:1]:
            name = next(name for name in (*ranked, *spaces) if count in spaces[name].counts)
            yield from self._random(number, Point(name, {str(spaces[name].algorithm.count): count}))

    def _random(self, number: int, start: Point | None) -> Iterator[Point]:
        """Random completions of a partial point."""
        study = optuna.create_study(sampler=RandomSampler(seed=self._seed(number, _SAMPLER_ATTEMPTS)))
        for _ in range(_RANDOM_ATTEMPTS):
            if start is not None:
                study.enqueue_trial(self.space.params(start))
            yield self.space.suggested(study.ask())

    def _sampler(self, number: int, attempt: int) -> Any:
        return (self._strategy.sampler or RandomSampler)(seed=self._seed(number, attempt))

    def _seed(self, number: int, attempt: int) -> int:
        return int(np.random.SeedSequence([self._strategy.seed, number, attempt]).generate_state(1)[0])


def _identity(algorithm: str, params: dict[str, Any]) -> str:
    return json.dumps([algorithm, params], sort_keys=True)
