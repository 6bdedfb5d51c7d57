"""Choosing the next trial, by the schedule and an Optuna sampler.

A proposal depends only on the seed, the trial's number, the earlier proposals and a fixed prefix of the results.
So a sweep repeats whichever trial finishes first, and continues from its records as if it had never stopped.
"""

import contextlib
import json
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.samplers import BaseGASampler, PartialFixedSampler, RandomSampler
from optuna.study import StudyDirection
from optuna.trial import TrialState

from rai_tracker.data.dataset import Dataset
from rai_tracker.evaluation.limits import excess
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.search.points import OptunaSpace, Point
from rai_tracker.search.schedule import Schedule

_SAMPLER_ATTEMPTS = 2
_RANDOM_ATTEMPTS = 30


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
    def __init__(
        self, schedule: Schedule, dataset: Dataset, seed: int, sampler: Callable[..., Any] | None, grid_points: int = 5
    ) -> None:
        """`sampler` makes one from a `seed`. Without it, the opening is followed by a grid."""
        self._schedule, self._dataset, self._seed = schedule, dataset, seed
        self._make_sampler, self._grid_points = sampler, grid_points
        self.space, self.objective = OptunaSpace(schedule.spaces), schedule.ranking.objective
        self.directions = [StudyDirection.MAXIMIZE] * (
            len(self.objective.aspects) if self.objective.name == "pareto" else 1
        )
        self._study = optuna.create_study(directions=self.directions)
        self._learner = (sampler or RandomSampler)(seed=self._seed_of(0, 0))
        self._taken: set[str] = set()
        self.told: list[Evaluation] = []

    def constraints(self, trial: Evaluation) -> dict[str, float]:
        """How far a trial is from the limits, and from each condition on a winner: slopes that lead a sampler there."""
        return {"limits": excess(trial)} | {
            str(key): far for key, far in self._schedule.ranking.shortfalls(trial).items()
        }

    def claim(self, algorithm: str, params: dict[str, Any]) -> None:
        """Mark a parameter set as used."""
        self._taken.add(_identity(algorithm, params))

    def tell(self, point: Point, evaluation: Evaluation) -> None:
        """Results come in the order of their numbers. A failure is told as a bad result, so the sampler avoids it."""
        self.told.append(evaluation)
        searched = self._schedule.searched
        if point.algorithm not in searched.spaces:
            return
        self._study.sampler = self._learner
        self._study.enqueue_trial(searched.params(point))
        trial = self._study.ask(searched.distributions(point.algorithm))
        for name, shortfall in self.constraints(evaluation).items():
            trial.set_constraint(name, shortfall)
        if isinstance(self._learner, BaseGASampler):
            self._learner.get_trial_generation(self._study, self._study.get_trials(deepcopy=False)[trial.number])
        self._study.tell(trial, self.objective.values(evaluation))

    def propose(self, number: int) -> Proposal | None:
        """A parameter set not used yet, or None when the space has no more."""
        for point in self._candidates(number):
            params = self.space.spaces[point.algorithm].params(point.values, self._dataset)
            if _identity(point.algorithm, params) not in self._taken:
                self.claim(point.algorithm, params)
                return Proposal(point, params)
        return None

    def _candidates(self, number: int) -> Iterator[Point]:
        """In falling order of promise, as any of them may have been tried."""
        schedule = self._schedule
        if number < len(schedule.opening):
            yield from self._random(number, self.space, self.space.params(schedule.opening[number]))
        if self._make_sampler is None:
            yield from self.space.grid(self._grid_points)
            return
        spared = schedule.spared(self.told)
        for fixed in [schedule.fixed, {}] if schedule.fixed else [{}]:
            yield from (point for point in self._searched(number, fixed) if point.algorithm not in spared)
        yield from self.space.grid(None)

    def _searched(self, number: int, fixed: dict[str, Any]) -> Iterator[Point]:
        assert self._make_sampler is not None
        for attempt in range(_SAMPLER_ATTEMPTS):
            yield self._sampled(self._make_sampler(seed=self._seed_of(number, attempt)), fixed)
        yield from self._random(number, self._schedule.searched, fixed)
        for point in self._schedule.searched.grid(None):
            if all(fixed.get(name, value) == value for name, value in self.space.params(point).items()):
                yield point

    def _sampled(self, sampler: Any, fixed: dict[str, Any]) -> Point:
        self._study.sampler = PartialFixedSampler(fixed, sampler)
        trial = self._study.ask()
        point = self._schedule.searched.suggested(trial)
        self._study.tell(trial, state=TrialState.FAIL)  # Samplers ignore it; `tell` brings the real result.
        return point

    def _random(self, number: int, space: OptunaSpace, fixed: dict[str, Any]) -> Iterator[Point]:
        sampler = RandomSampler(seed=self._seed_of(number, _SAMPLER_ATTEMPTS))
        study = optuna.create_study(sampler=PartialFixedSampler(fixed, sampler))
        return (space.suggested(study.ask()) for _ in range(_RANDOM_ATTEMPTS))

    def _seed_of(self, number: int, attempt: int) -> int:
        return int(np.random.SeedSequence([self._seed, number, attempt]).generate_state(1)[0])


def _identity(algorithm: str, params: dict[str, Any]) -> str:
    return json.dumps([algorithm, params], sort_keys=True)
