"""After the trials: measure the finalists again, name the winner, and examine it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, cast

from rai_tracker.description.records import Description
from rai_tracker.evaluation.importances import importances
from rai_tracker.evaluation.limits import no_winner_finding
from rai_tracker.evaluation.ranking import STABILITY, Ranking, Standings, near_counts
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.evaluation.repeats import indistinguishable, interval, repeated_evaluations
from rai_tracker.pipeline.examinations import measure_stability
from rai_tracker.pipeline.finishing import Finished, finishing
from rai_tracker.pipeline.trial import measure_again
from rai_tracker.prediction.model import Model
from rai_tracker.search.coordinator import Coordinator
from rai_tracker.search.pool import awaited
from rai_tracker.store.progress import Progress
from rai_tracker.store.runs import Outcome, Sweep, Trial

_TESTED_AT_ONCE = 3


@dataclass(frozen=True, kw_only=True, eq=False)
class Finish:
    coordinator: Coordinator
    finalists: int
    seeds: int
    fair_impact: float | None

    @property
    def ranking(self) -> Ranking:
        return self.coordinator.ranking

    def leader(self) -> Evaluation | None:
        return self.ranking.standings(self._trials()).winner

    def provisional(self) -> Outcome:
        """The best so far, with nothing measured again."""
        standings = self.ranking.standings(self._trials())
        return self._outcome(standings, self.ranking.best_by_clusters(standings), stopped="interrupted")

    def conclude(self, stopped: str, progress: Callable[[Sweep, Any], Progress]) -> Sweep:
        """Record the finished sweep. `progress` sets it, with its winner's labels, against the model before."""
        store, standings = self.coordinator.store, self.ranking.standings(first := self._trials())
        trials = {trial.number: trial for trial in standings.trials}
        by_count = self.ranking.best_by_clusters(standings)
        again = [self._measuring_again(trial, self.seeds) for trial in self._finalists(standings)]
        others = [self._measuring_stability(trial) for trial in self._other_counts(standings, by_count)]
        influence = importances(first, [self.ranking.objective.value(trial) for trial in first])
        for finalist in filter(None, (wait() for wait in again)):
            trials[finalist.number] = finalist.model_copy(update={"confirmed": interval(self._repeats(finalist))})
        trials |= {trial.number: trial for trial in filter(None, (wait() for wait in others))}
        models = self._examine_leaders(trials)
        standings = self._with_ties(self.ranking.standings(list(trials.values())))
        # A finalist that more trials have displaced is no longer tied with the winner, so it is saved again too.
        saved = {
            trial.number: self._save_trial(trial, models.get(trial.number))
            for trial in standings.trials
            if trial.number in models or self._run_of(trial).unconfirmed or trial != self._run_of(trial).evaluation
        }
        outcome = self._outcome(standings, by_count, stopped=stopped, importances=influence)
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

    def _finalists(self, standings: Standings) -> list[Evaluation]:
        """The leading partitions that could win, each once."""
        firsts: dict[str | None, Evaluation] = {}
        for trial in standings.within_limits:
            firsts.setdefault(trial.partition_id, trial)
        return [trial for trial in firsts.values() if trial.passed_over is None][: self.finalists]

    def _other_counts(self, standings: Standings, by_count: dict[str, Evaluation]) -> list[Evaluation]:
        """Where no gaps settle the count, the models that a user may choose instead."""
        reference, winner = self.ranking.reference, standings.winner
        if not self.finalists or winner is None or reference is None or reference.kind == "natural":
            return []
        return [trial for trial in near_counts(by_count, winner) if trial.passed_over == "other_count"]

    def _examine_leaders(self, trials: dict[int | None, Evaluation]) -> dict[int | None, Model | None]:
        """Updates `trials`. One may turn out unstable, or have a forbidden finding; the next in line then follows."""
        models: dict[int | None, Model | None] = {}
        tested: set[int | None] = set()
        while True:
            standings = self.ranking.standings(list(trials.values()))
            leaders = standings.winner, self.ranking.fair_alternative(standings, self.fair_impact)
            if not (chosen := [trial for trial in leaders if trial is not None and trial.number not in models]):
                return models
            if doubted := self._doubted(standings, tested):
                waits = [self._measuring_stability(trial) for trial in doubted]
                trials |= {trial.number: trial for trial in filter(None, (wait() for wait in waits))}
                tested |= {trial.number for trial in doubted}
                continue
            for wait in [self._finishing(trial, is_complete=trial.confirmed is not None) for trial in chosen]:
                trial, model = wait()
                trials[trial.number], models[trial.number] = self.coordinator.job.scorer.limits.judged(trial), model

    def _doubted(self, standings: Standings, tested: set[int | None]) -> list[Evaluation]:
        """Once a leader has proved unstable: the next ones, and the first of their count, which is the reference."""
        trials = standings.within_limits
        if not any(trial.passed_over == "unstable" for trial in trials) or STABILITY in trials[0].scores:
            return []
        first = min((t for t in trials if len(t.sizes) == len(trials[0].sizes)), key=lambda t: t.number or 0)
        next_ones = {t.number: t for t in (*trials[:_TESTED_AT_ONCE], first) if t.passed_over is None or t is first}
        return [trial for number, trial in next_ones.items() if number not in tested and STABILITY not in trial.scores]

    def _repeats(self, finalist: Evaluation) -> list[float]:
        """Its objective under each fresh seed."""
        measured = repeated_evaluations(finalist, self.coordinator.job.scorer.plan.weights, self.seeds)
        return [self.ranking.objective.value(again) or 0.0 for again in measured]

    def _with_ties(self, standings: Standings) -> Standings:
        if (winner := standings.winner) is None or winner.confirmed is None:
            return standings
        best = self._repeats(winner)
        ties = {t.number: indistinguishable(self._repeats(t), best) for t in standings.trials if t.confirmed}
        return standings._replace(
            trials=[t.model_copy(update={"tied_with_best": ties.get(t.number)}) for t in standings.trials]
        )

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

    def _outcome(self, standings: Standings, by_count: dict[str, Evaluation], **fields: Any) -> Outcome:
        best, objective = standings.winner, self.ranking.objective
        final = {trial.number: trial for trial in sorted(standings.trials, key=lambda trial: trial.number or 0)}
        trials, table_findings = list(final.values()), self.coordinator.job.scorer.table_checks.findings
        by_count = by_count | ({str(len(best.sizes)): best} if best else {})
        return Outcome(
            objective=objective.name,
            best=best,
            finalists=[trial for trial in standings.within_limits if trial.confirmed],
            best_by_clusters={
                count: final[t.number] for count, t in by_count.items() if final[t.number].status == "ok"
            },
            fair_alternative=self.ranking.fair_alternative(standings, self.fair_impact),
            highest_score=max(standings.within_limits, key=lambda trial: objective.value(trial) or 0, default=None),
            lifted=standings.lifted,
            structure=best.structure if best else None,
            findings=[no_winner_finding(trials), *table_findings] if best is None else best.findings,
            trials=trials,
            objective_values=[objective.value(trial) for trial in trials],
            pareto_aspects=list(objective.aspects) if objective.name == "pareto" else [],
            pareto_front=standings.front,
            **fields,
        )
