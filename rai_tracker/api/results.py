"""What the Python functions return."""

from typing import Any

import numpy as np
import pandas as pd

from rai_tracker.api.predicting import StoredModel
from rai_tracker.api.request import Request
from rai_tracker.comparison.gate import GateResult
from rai_tracker.comparison.policy_checks import own_verdict
from rai_tracker.comparison.references import selected
from rai_tracker.data.prepare import by_table_row
from rai_tracker.evaluation.record import Evaluation, Finding, Interval, Violation
from rai_tracker.reporting.documents import (
    evaluated_document,
    evaluation_document,
    preparation_fields,
    progress_document,
    sweep_document,
)
from rai_tracker.reporting.frames import evaluation_frame, segments_frame, trials_frame
from rai_tracker.reporting.html.report import notebook_html
from rai_tracker.store.progress import Against, Progress
from rai_tracker.store.runs import Run, Sweep
from rai_tracker.store.store import Store


def _run_fields(run: Run, progress: Progress | None) -> dict[str, Any]:
    of_setup = ("preparation", "people", "unanswered_rows", "data_id", "scoring_id", "notes")
    compared = progress_document(progress) | {"against": progress and progress.against}
    return {name: getattr(run.setup, name) for name in of_setup} | compared


class Result:
    """One scored clustering. Its attributes are the fields of an evaluation's JSON, and `labels`."""

    run_id: str | None
    algorithm: str
    params: dict[str, Any]
    uses_sensitive: bool
    fitted_with_sensitive: bool
    passed_over: str | None
    status: str
    rai: float | None
    min_aspect: float | None
    aspects: dict[str, float]
    scores: dict[str, float]
    values: dict[str, float]
    not_applicable: dict[str, str]
    cluster_sizes: list[int]
    noise_rows: int
    violations: list[Violation]
    findings: list[Finding]
    data_id: str
    scoring_id: str
    number: int | None
    confirmed: Interval | None
    tied_with_best: bool | None
    against: Against | None

    def __init__(
        self, evaluation: Evaluation, run: Run, store: Store, labels: np.ndarray | None, positions: np.ndarray | None
    ) -> None:
        """`run` is the evaluation's own record, or else its sweep's, and then the store holds the rest.

        `positions` are the given table's. Its rows may lie otherwise than when the sweep began.
        """
        vars(self).update({name: value for name, value in evaluation if name != "segments"})
        vars(self).update(_run_fields(run, None if run.kind == "sweep" else run.progress))
        self.store, self.new_people = store.root, evaluation.new_people
        self._evaluation, self._run, self._store = evaluation, run, store
        self._labels, self._positions = labels, positions

    @property
    def labels(self) -> np.ndarray | None:
        """Each row's cluster, in input order; -1 for noise and for a row with no feature. None for a failed trial."""
        if self._labels is not None or (stored := self._store.labels(self._record().key)) is None:
            return self._labels
        return by_table_row(stored, self._positions)

    @property
    def segments(self) -> pd.DataFrame:
        """One row per cluster: its name, sentence, size, stability, rule and outcomes."""
        return segments_frame(self._evaluation)

    @property
    def policy(self) -> GateResult | None:
        """Its checks against the policy that it was made under."""
        return own_verdict(self._record())

    def to_frame(self) -> pd.DataFrame:
        """One row per metric."""
        return evaluation_frame(self._evaluation)

    def to_dict(self) -> dict[str, Any]:
        return (
            evaluation_document(self._evaluation)
            if self._run.kind == "sweep"
            else evaluated_document(self._run) | preparation_fields(self._run.setup)
        )

    def _record(self) -> Run:
        trial = self._store.trial(self._run.key, self.number) if isinstance(self._run, Sweep) else None
        return self._store.load(trial.key, self._run.setup) if trial else self._run

    def _repr_html_(self) -> str:
        return notebook_html(self._record())

    def __repr__(self) -> str:
        score = "" if self.rai is None else f", rai {self.rai:.3f}"
        return f"<Result {self._evaluation.title}: {self.status}{score}, sizes {self.cluster_sizes[:20]}>"


class Search:
    """A finished sweep. `best` is None if no trial met the limits, and `findings` then says which to relax."""

    against: Against | None

    def __init__(self, request: Request, sweep: Sweep, positions: np.ndarray | None) -> None:
        outcome = sweep.outcome
        vars(self).update(dict(outcome) | _run_fields(sweep, sweep.progress))
        self._sweep, self._outcome, self._request, self._positions = sweep, outcome, request, positions
        self.run_id, self.name, self.experiment = sweep.run_id, sweep.name, sweep.experiment
        self.store, self.tracking_uri = request.store.root, request.connection.address
        self.objective, self.structure, self.findings = outcome.objective, outcome.structure, outcome.findings
        self.best = None if outcome.best is None else self._result(outcome.best)
        self.fair_alternative = None if outcome.fair_alternative is None else self._result(outcome.fair_alternative)
        self.highest_score = None if outcome.highest_score is None else self._result(outcome.highest_score)
        self.natural, self.reference = sweep.natural, sweep.reference
        self.finalists = [self._result(finalist) for finalist in outcome.finalists]
        self.best_by_clusters = {int(count): self._result(best) for count, best in outcome.best_by_clusters.items()}
        self.policy = own_verdict(sweep)
        self.trials = [self._result(trial) for trial in outcome.trials]

    @property
    def labels(self) -> np.ndarray | None:
        """The winner's cluster for each row."""
        return None if self.best is None else self.best.labels

    @property
    def segments(self) -> pd.DataFrame | None:
        """The winner's."""
        return None if self.best is None else self.best.segments

    def to_frame(self) -> pd.DataFrame:
        """One row per trial."""
        return trials_frame(self._outcome.trials)

    def to_dict(self) -> dict[str, Any]:
        return sweep_document(self._sweep, self.tracking_uri)

    def predict(
        self, data: Any, *, model: str | int | None = None, ignore_groups: bool = False, **reading: Any
    ) -> np.ndarray:
        """The cluster of each new row, by the winner, or by `model`: a trial's number, "k=4", "fair" or "top".

        `reading` takes the flags that say how a file is read, such as `decimal=","`.
        """
        request = self._request
        with request.connection.environment():
            run = self._sweep if model is None else selected(request.catalog, self._sweep, str(model))
            stored = StoredModel(request, run)
        return stored.predict(data, ignore_groups=ignore_groups, **reading)

    def _result(self, evaluation: Evaluation) -> Result:
        return Result(evaluation, self._sweep, self._request.store, None, self._positions)

    def _repr_html_(self) -> str:
        return notebook_html(self._sweep)

    def __repr__(self) -> str:
        return f"<Search {self.name}: {len(self.trials)} trials, best {self.best!r}>"
