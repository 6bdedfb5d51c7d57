"""Running a sweep's trials. The coordinator is the only writer: it records, then tells Optuna, then announces."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from rai_tracker.evaluation.checks.contract import Stage, failed
from rai_tracker.evaluation.ranking import Ranking
from rai_tracker.evaluation.record import Checked
from rai_tracker.pipeline.examinations import examine_table
from rai_tracker.pipeline.job import Job
from rai_tracker.pipeline.trial import Scored, failed_trial, run_trial
from rai_tracker.search.pool import Pool, awaited
from rai_tracker.search.process import TaskFailed
from rai_tracker.search.proposer import Proposal, Proposer
from rai_tracker.search.study import StudyMirror, point_of
from rai_tracker.store.provenance import stamp
from rai_tracker.store.runs import Sweep, Trial
from rai_tracker.store.store import Store

Stop = Literal["trials", "exhausted", "time_limit"]


def lookahead(workers: int) -> int:
    """How far proposals run ahead of results: enough that one slow trial seldom leaves the other workers idle."""
    return 1 if workers == 1 else workers + 8


@dataclass(kw_only=True, eq=False)
class Coordinator:
    sweep: Sweep
    job: Job
    store: Store
    pool: Pool
    proposer: Proposer
    mirror: StudyMirror
    trial_timeout: float | None
    ranking: Ranking
    on_progress: Callable[[int], None]
    """Called with the number of recorded trials."""
    examining: Future[Checked] | None = None
    """`examine_table`, if it has been started."""
    trials: dict[int, Trial] = field(default_factory=dict)
    _running: dict[Future[Scored], tuple[int, Proposal]] = field(default_factory=dict)

    def recover(self) -> None:
        for trial in self.store.trials(self.sweep.key):
            evaluation = trial.first_measuring
            self.trials[trial.number] = trial
            self.proposer.claim(evaluation.algorithm, evaluation.params)
        self.mirror.catch_up(self.trials)

    def run(self, total: int, deadline: float | None) -> Stop:
        """Run the trials that are missing. `deadline` is on the monotonic clock."""
        stop = self._run(total, deadline)
        if self._running:
            self.pool.abandon()
        self.mirror.catch_up(self.trials, past_gaps=True)
        return stop

    def _run(self, total: int, deadline: float | None) -> Stop:
        missing = [number for number in range(total) if number not in self.trials][::-1]
        stop: Stop = "trials"
        if not missing:
            return stop
        # Whichever trial a user picks must carry these, so they come before the first record.
        searching = self.examining or self.pool.submit(examine_table)

        @cache
        def table_checks() -> Checked:
            what = "The search for proxies"
            return awaited(searching, what) or failed(what, Stage.SLOW_TABLE)

        while missing or self._running:
            remaining = None if deadline is None else deadline - time.monotonic()
            if remaining is not None and remaining <= 0:
                if any(trial.first_measuring.status == "ok" for trial in self.trials.values()):
                    return "time_limit"
                if self.trials or self._running:
                    # Nothing could win yet, so the trials under way may finish.
                    missing, stop, remaining = [], "time_limit", None
            while missing and self._results_are_in_for(missing[-1]):
                number = missing.pop()
                if (proposal := self.proposer.propose(number)) is None:
                    missing, stop = [], "exhausted"
                    break
                arguments = (proposal.point.algorithm, proposal.params)
                self._running[self.pool.submit(run_trial, *arguments, timeout=self.trial_timeout)] = number, proposal
            self.mirror.catch_up(self.trials)
            done, _ = wait(self._running, timeout=remaining, return_when=FIRST_COMPLETED)
            for future in done:
                self._record(future, table_checks())
        return stop

    def _results_are_in_for(self, number: int) -> bool:
        while (told := len(self.proposer.told)) <= number - lookahead(self.pool.workers):
            if (trial := self.trials.get(told)) is None:
                return False
            self.proposer.tell(point_of(trial), trial.first_measuring)
        return True

    def _record(self, future: Future[Scored], table_checks: Checked) -> None:
        number, proposal = self._running.pop(future)
        try:
            scored = future.result()
            scored = replace(
                scored, evaluation=self.job.scorer.limits.judged(scored.evaluation.with_checks(table_checks))
            )
        except TaskFailed as error:
            scored = failed_trial(self.job, proposal.point.algorithm, proposal.params, str(error))
        evaluation = scored.evaluation
        trial = Trial(
            **stamp(),
            name=f"{self.sweep.name}:{number}",
            experiment=self.sweep.experiment,
            git_commit=self.sweep.git_commit,
            git_dirty=self.sweep.git_dirty,
            sweep_key=self.sweep.key,
            setup=self.sweep.setup.of_trial(evaluation.algorithm, evaluation.params),
            seconds=scored.seconds or {},
            evaluation=evaluation.model_copy(
                update={"number": number, "passed_over": self.ranking.first_reason(evaluation)}
            ),
            description=scored.description,
            proposal=proposal.point.values,
        )
        self.store.save(trial, labels=scored.labels, model=scored.model)
        self.trials[number] = trial.model_copy(update={"description": None})
        self.on_progress(len(self.trials))
