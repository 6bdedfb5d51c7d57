"""After the trials: measure the finalists again, name the winner, and examine it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from rai_tracker.evaluation.importances import importances
from rai_tracker.evaluation.limits import no_winner_finding
from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.outcome import best_by_clusters, confirmed, distinct_partitions, fair_alternative
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.pipeline.finishing import Start, finishing
from rai_tracker.pipeline.trial import measure_again
from rai_tracker.prediction.model import Model
from rai_tracker.search.coordinator import Coordinator
from rai_tracker.search.pool import awaited
from rai_tracker.store.progress import Progress
from rai_tracker.store.runs import Outcome, Run


@dataclass(frozen=True, kw_only=True, eq=False)
class Finish:
    coordinator: Coordinator
    objective: Objective
    finalists: int
    seeds: int
    fair_impact: float

    def provisional(self) -> Outcome:
        """The best so far, with nothing measured again."""
        trials = self._trials()
        return self._outcome(trials, self.objective.ranked(trials), [], stopped="interrupted")

    def conclude(self, stopped: str, progress: Callable[[Run, Any, Start], Progress]) -> Run:
        """Record the finished sweep. `progress` sets it, with its winner's labels, against the model before."""
        job, store = self.coordinator.job, self.coordinator.store
        trials = self._trials()
        ranked = self.objective.ranked(trials)
        contenders = distinct_partitions(ranked, self.finalists)
        again = [self._measuring_again(trial, self.seeds) for trial in contenders]
        influence = importances(trials, [self.objective.value(trial) for trial in trials])
        measured = [result for wait in again if (result := wait())]
        finalists = confirmed(measured, self.objective, job.scorer.plan.weights, self.seeds)
        examined = {finalist.number: finalist for finalist in finalists}
        models: dict[int | None, Model | None] = {}
        if ranked:
            winner = (finalists or ranked)[0]
            chosen = [t for t in (winner, fair_alternative(winner, ranked, self.fair_impact)) if t is not None]
            complete = [examined.get(t.number) or self._measuring_again(t, 0)() or t for t in chosen]
            for wait in [finishing(self._start, t, self._labels(t), build=True) for t in complete]:
                trial, model = wait()
                examined[trial.number], models[trial.number] = trial, model
            ranked = [
                examined[winner.number],
                *(examined.get(t.number, t) for t in ranked if t.number != winner.number),
            ]
        for trial in trials:  # A finalist that more trials have displaced is no longer tied with the winner.
            if trial.number not in examined and self._run_of(trial).unconfirmed is not None:
                self._save_trial(trial, None)
        saved = {number: self._save_trial(trial, models.get(number)) for number, trial in examined.items()}
        outcome = self._outcome(
            [examined.get(trial.number, trial) for trial in trials],
            ranked,
            [examined[finalist.number] for finalist in finalists],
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
        model = None if best is None else models[best.number]
        sweep.progress = progress(sweep, best and self._labels(best), self._start)
        store.save(sweep, model={} if model is None else model.to_files())
        return sweep

    def _trials(self) -> list[Evaluation]:
        return [trial.first_measuring for _, trial in sorted(self.coordinator.trials.items())]

    def _run_of(self, evaluation: Evaluation) -> Run:
        assert evaluation.number is not None
        return self.coordinator.trials[evaluation.number]

    def _labels(self, evaluation: Evaluation) -> Any:
        return self.coordinator.store.labels(self._run_of(evaluation).key)

    def _measuring_again(self, trial: Evaluation, seeds: int) -> Callable[[], Any]:
        return self._start(f"Measuring {trial.title} again", measure_again, trial, self._labels(trial), seeds)

    def _start(self, what: str, task: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        timeout = self.coordinator.trial_timeout
        # Each of these tasks is at most one trial's work for every seed, and as much again for the rest.
        allowed = None if timeout is None else timeout * 2 * self.seeds
        return partial(awaited, self.coordinator.pool.submit(task, *arguments, timeout=allowed), what)

    def _save_trial(self, evaluation: Evaluation, model: Model | None) -> Run:
        store = self.coordinator.store
        trial = store.load(self._run_of(evaluation).key)
        trial = trial.model_copy(update={"evaluation": evaluation, "unconfirmed": trial.first_measuring})
        store.save(trial, model=None if model is None else model.to_files())
        return trial

    def _outcome(
        self, trials: list[Evaluation], ranked: list[Evaluation], finalists: list[Evaluation], **fields: Any
    ) -> Outcome:
        best = ranked[0] if ranked else None
        table_findings = self.coordinator.job.scorer.table_findings
        return Outcome(
            objective=self.objective.name,
            best=best,
            finalists=finalists,
            best_by_clusters=best_by_clusters(ranked),
            fair_alternative=None if best is None else fair_alternative(best, ranked, self.fair_impact),
            findings=[no_winner_finding(trials), *table_findings] if best is None else best.findings,
            trials=trials,
            objective_values=[self.objective.value(trial) for trial in trials],
            pareto_aspects=list(self.objective.aspects) if self.objective.name == "pareto" else [],
            pareto_front=[trial.number for trial in self.objective.front(trials) if trial.number is not None],
            **fields,
        )
