"""After the trials: measure the finalists again, name the winner, and examine it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, cast

from rai_tracker.description.records import Description
from rai_tracker.evaluation.importances import importances
from rai_tracker.evaluation.limits import no_winner_finding
from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.outcome import (
    COUNTS_SHOWN,
    best_by_clusters,
    confirmed,
    distinct_partitions,
    fair_alternative,
)
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.pipeline.examinations import measure_stability
from rai_tracker.pipeline.finishing import Finished, finishing
from rai_tracker.pipeline.trial import measure_again
from rai_tracker.prediction.model import Model
from rai_tracker.search.coordinator import Coordinator
from rai_tracker.search.pool import awaited
from rai_tracker.store.progress import Progress
from rai_tracker.store.runs import Outcome, Sweep, Trial


@dataclass(frozen=True, kw_only=True, eq=False)
class Finish:
    coordinator: Coordinator
    objective: Objective
    finalists: int
    seeds: int
    fair_impact: float

    def leader(self) -> Evaluation | None:
        return next(iter(self._ranked(self._trials())), None)

    def provisional(self) -> Outcome:
        """The best so far, with nothing measured again."""
        trials = self.coordinator.pick.marked(self._trials())
        ranked = self._ranked(trials)
        return self._outcome(trials, ranked, [], self._fair_alternative(ranked), stopped="interrupted")

    def conclude(self, stopped: str, progress: Callable[[Sweep, Any], Progress]) -> Sweep:
        """Record the finished sweep. `progress` sets it, with its winner's labels, against the model before."""
        job, store, pick = self.coordinator.job, self.coordinator.store, self.coordinator.pick
        trials = self._trials()
        ranked = self._ranked(trials)
        # Those passed over fill any free places, except the fair ones, which are slow to refit.
        contenders = distinct_partitions(
            [t for t in ranked if not (t.passed_over and t.fitted_with_sensitive)], self.finalists
        )
        again = [self._measuring_again(trial, self.seeds) for trial in contenders]
        counts = [self._measuring_stability(trial) for trial in self._counts_to_choose_from(ranked)]
        influence = importances(trials, [self.objective.value(trial) for trial in trials])
        measured = [result for wait in again if (result := wait())]
        finalists = confirmed(measured, self.objective, job.scorer.plan.weights, self.seeds)
        changed = {finalist.number: finalist for finalist in finalists}
        models: dict[int | None, Model | None] = {}
        while True:  # An examination can raise a finding that the limits forbid, and the next in line then follows.
            current = [changed.get(trial.number, trial) for trial in trials]
            places = {finalist.number: place for place, finalist in enumerate(finalists)}
            ranked = self._ranked(current)
            if ranked and (leaders := [t for t in ranked if t.number in places and t.passed_over is None]):
                ranked.insert(0, ranked.pop(ranked.index(min(leaders, key=lambda trial: places[trial.number]))))
            fair = self._fair_alternative(ranked)
            if not (chosen := [t for t in (*ranked[:1], fair) if t is not None and t.number not in models]):
                break
            for wait in [self._finishing(trial, is_complete=trial.number in places) for trial in chosen]:
                trial, model = wait()
                changed[trial.number], models[trial.number] = job.scorer.limits.judged(trial), model
        for stable in filter(None, (wait() for wait in counts)):
            trial = changed.get(stable.number, stable)
            changed[stable.number] = trial.model_copy(
                update={"scores": stable.scores | trial.scores, "values": stable.values | trial.values}
            )
        final = {trial.number: trial for trial in pick.marked([changed.get(t.number, t) for t in trials])}
        # A finalist that more trials have displaced is no longer tied with the winner, so it is saved again too.
        saved = {
            number: self._save_trial(trial, models.get(number))
            for number, trial in final.items()
            if number in changed or self._run_of(trial).unconfirmed or trial != self._run_of(trial).evaluation
        }
        outcome = self._outcome(
            list(final.values()),
            [final[trial.number] for trial in ranked],
            [final[trial.number] for trial in finalists if final[trial.number].status == "ok"],
            fair and final[fair.number],
            stopped=stopped,
            structure=ranked[0].structure if ranked else None,
            importances=influence,
        )
        best = outcome.best
        sweep = self.coordinator.sweep.model_copy(
            update={
                "state": "finished",
                "time": datetime.now(UTC),
                "outcome": outcome,
                "evaluation": best,
                "description": best and saved[best.number].description,
            }
        )
        sweep.progress = progress(sweep, best and self._labels(best))
        model = None if best is None else models[best.number]
        store.save(sweep, model={} if model is None else model.to_files())
        return sweep

    def _ranked(self, trials: list[Evaluation]) -> list[Evaluation]:
        return self.coordinator.pick.ranked(trials, self.objective)

    def _fair_alternative(self, ranked: list[Evaluation]) -> Evaluation | None:
        by_score = not self.coordinator.pick.natural
        return fair_alternative(ranked[0], ranked, self.fair_impact, by_score=by_score) if ranked else None

    def _counts_to_choose_from(self, ranked: list[Evaluation]) -> list[Evaluation]:
        """Where the data does not settle the count, the best model of each of the lowest counts."""
        natural = self.coordinator.sweep.natural
        if not self.finalists or not self.coordinator.pick.natural or (natural is not None and natural.clusters > 1):
            return []
        return list(best_by_clusters(ranked).values())[:COUNTS_SHOWN]

    def _finishing(self, trial: Evaluation, *, is_complete: bool) -> Callable[[], Finished]:
        complete = trial if is_complete else self._measuring_again(trial, 0)() or trial
        store, key = self.coordinator.store, self._run_of(trial).key
        description = store.load(key).description or Description()
        return finishing(self._start, complete, self._labels(trial), description, store.model(key), build=True)

    def _measuring_stability(self, trial: Evaluation) -> Callable[[], Any]:
        return self._start(f"The stability of {trial.title}", measure_stability, trial, self._labels(trial))

    def _trials(self) -> list[Evaluation]:
        return [trial.first_measuring for _, trial in sorted(self.coordinator.trials.items())]

    def _run_of(self, evaluation: Evaluation) -> Trial:
        return self.coordinator.trials[cast(int, evaluation.number)]

    def _labels(self, evaluation: Evaluation) -> Any:
        return self.coordinator.store.labels(self._run_of(evaluation).key)

    def _measuring_again(self, trial: Evaluation, seeds: int) -> Callable[[], Any]:
        return self._start(f"Measuring {trial.title} again", measure_again, trial, self._labels(trial), seeds)

    def _start(self, what: str, task: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        timeout = self.coordinator.trial_timeout
        # Each of these tasks is at most one trial's work for every seed, and as much again for the rest.
        allowed = None if timeout is None else timeout * 2 * self.seeds
        return partial(awaited, self.coordinator.pool.submit(task, *arguments, timeout=allowed), what)

    def _save_trial(self, evaluation: Evaluation, model: Model | None) -> Trial:
        store = self.coordinator.store
        trial = store.load_trial(self._run_of(evaluation).key)
        trial = trial.model_copy(update={"evaluation": evaluation, "unconfirmed": trial.first_measuring})
        store.save(trial, model=None if model is None else model.to_files())
        return trial

    def _outcome(
        self,
        trials: list[Evaluation],
        ranked: list[Evaluation],
        finalists: list[Evaluation],
        fair: Evaluation | None,
        **fields: Any,
    ) -> Outcome:
        best = ranked[0] if ranked else None
        table_findings = self.coordinator.job.scorer.table_checks.findings
        return Outcome(
            objective=self.objective.name,
            best=best,
            finalists=finalists,
            best_by_clusters=best_by_clusters(ranked),
            fair_alternative=fair,
            highest_score=next(iter(self.objective.ranked(trials)), None),
            findings=[no_winner_finding(trials), *table_findings] if best is None else best.findings,
            trials=trials,
            objective_values=[self.objective.value(trial) for trial in trials],
            pareto_aspects=list(self.objective.aspects) if self.objective.name == "pareto" else [],
            pareto_front=[trial.number for trial in self.objective.front(trials) if trial.number is not None],
            **fields,
        )
