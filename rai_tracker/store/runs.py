"""What is kept of each run. All of it may be shown to colleagues: no row, label or password is in it."""

from datetime import datetime
from typing import Any, Literal, cast

from rai_tracker.data.settings import Choice
from rai_tracker.description.records import Count, Description
from rai_tracker.evaluation.policy import Policy
from rai_tracker.evaluation.record import Evaluation, Finding, Natural, Reason, Record, Reference
from rai_tracker.store.progress import Progress

FORMAT_VERSION = 1
RELEASE = 3


class ColumnSummary(Record):
    name: str
    kind: str
    role: str
    missing: Count
    reason: str | None = None
    """Why the column was left out."""


class Setup(Record):
    """The data and settings that a sweep or an evaluation ran with."""

    source: str
    """The file's name, without its folder."""
    rows: int
    """What is clustered: people, or under `--per row` their rows."""
    people: int | None = None
    """None where nothing told rows from people."""
    unanswered_rows: int = 0
    preparation: list[Choice] = []
    columns: list[ColumnSummary]
    sensitive: list[str]
    notes: list[str]
    data_id: str
    scoring_id: str
    scoring: dict[str, Any]
    """What `scoring_id` hashes: `space`, `metrics` (settings and revision of each that counts) and `weights`."""
    config: dict[str, Any]
    command: str
    """Reproduces the run from its logged config.yaml."""
    versions: dict[str, str]
    policy: Policy | None = None
    sources: dict[str, str] = {}
    """For each column of a summary per person, and each option of a question, the table's column that it is made of."""
    own_metrics: dict[str, str] = {}
    """The docstring of each metric that the user added."""

    @property
    def from_file(self) -> bool:
        return self.config["data"]["file"] is not None

    @property
    def is_by_person(self) -> bool:
        """Whether a log was summarised."""
        return any((choice.action, choice.values) == ("per", ("person",)) for choice in self.preparation)

    def of_trial(self, algorithm: str, params: dict[str, Any]) -> "Setup":
        """A sweep's setup narrowed to one trial, whose config `evaluate` can run."""
        algorithms = self.config["algorithm"]
        families = sorted({spec["family"] for spec in algorithms.values()})
        config = self.config | {
            "algorithms": [algorithm],
            "params": params,
            "scoring": self.config["scoring"] | {"families": self.config["scoring"]["families"] or families},
            "algorithm": {algorithm: algorithms[algorithm]},
        }
        return self.model_copy(update={"config": config, "command": self.command.replace(" sweep ", " evaluate ", 1)})


class Outcome(Record):
    """What a sweep found. It has no trials until the sweep has ended once."""

    objective: str
    best: Evaluation | None = None
    highest_score: Evaluation | None = None
    """The highest objective within the limits, whether or not it could win."""
    finalists: list[Evaluation] = []
    best_by_clusters: dict[str, Evaluation] = {}
    fair_alternative: Evaluation | None = None
    lifted: list[Reason] = []
    """The conditions on a winner that no trial could meet."""
    structure: float | None = None
    findings: list[Finding] = []
    trials: list[Evaluation] = []
    objective_values: list[float | None] = []
    """Per entry of `trials`; `rai` for a Pareto sweep."""
    pareto_aspects: list[str] = []
    pareto_front: list[int] = []
    """Trial numbers."""
    importances: dict[str, float] = {}
    """The share of the objective's variance that a setting explains, where its effect is beyond chance."""
    stopped: Literal["trials", "exhausted", "time_limit", "interrupted"] = "trials"

    def evaluations(self) -> list[Evaluation]:
        chosen = [
            self.best,
            self.highest_score,
            self.fair_alternative,
            *self.finalists,
            *self.best_by_clusters.values(),
        ]
        return [evaluation for evaluation in (*chosen, *self.trials) if evaluation is not None]


class Head(Record):
    """A run of any kind without its bulky parts, as listings give it."""

    format: int = FORMAT_VERSION
    release: int = RELEASE
    """The release whose fields it has. `upgrades` brings an older record up to date."""
    key: str
    """Our own id. MLflow's `run_id` exists only once the run is published."""
    run_id: str | None = None
    kind: Literal["sweep", "trial", "evaluation"]
    name: str
    """A trial's is `SWEEP:NUMBER`."""
    experiment: str
    time: datetime
    seconds: dict[str, float] = {}
    """CPU time by part."""
    git_commit: str | None = None
    git_dirty: bool | None = None
    sweep_key: str | None = None
    state: Literal["running", "interrupted", "finished"] = "finished"
    evaluation: Evaluation | None = None
    """A sweep's is its winner's."""
    natural: Natural | None = None
    """Of a sweep's or an evaluation's table. None where it was not tested."""
    reference: Reference | None = None
    """A sweep's, unless it picks by the score alone."""
    progress: Progress | None = None
    """A sweep's or an evaluation's, against the model before it."""
    screened: bool = False
    """It is known to hold no value that few rows share."""

    @property
    def family(self) -> str:
        """The key of its sweep, or else its own."""
        return self.sweep_key or self.key

    def evaluations(self) -> list[Evaluation]:
        """Every copy of an evaluation that the record holds."""
        return [self.evaluation] if self.evaluation else []


class Sweep(Head):
    kind: Literal["sweep"] = "sweep"
    setup: Setup
    outcome: Outcome
    description: Description | None = None

    def evaluations(self) -> list[Evaluation]:
        return super().evaluations() + self.outcome.evaluations()


class Trial(Head):
    kind: Literal["trial"] = "trial"
    sweep_key: str
    setup: Setup
    """Stored with its sweep, and narrowed to this trial when it is read."""
    evaluation: Evaluation
    unconfirmed: Evaluation | None = None
    """A finalist's evaluation before its second measuring, which a sweep that is extended starts from."""
    description: Description | None = None
    proposal: dict[str, Any] = {}
    """What Optuna needs to replay it."""

    @property
    def number(self) -> int:
        return cast(int, self.evaluation.number)

    @property
    def first_measuring(self) -> Evaluation:
        return self.unconfirmed or self.evaluation

    def evaluations(self) -> list[Evaluation]:
        return [self.evaluation, *filter(None, [self.unconfirmed])]


class EvaluationRun(Head):
    """What `evaluate` records."""

    kind: Literal["evaluation"] = "evaluation"
    setup: Setup
    evaluation: Evaluation
    description: Description | None = None


ModelRun = Trial | EvaluationRun
"""A run with labels and a model of its own."""
Run = Sweep | Trial | EvaluationRun


def outcome_of(run: Head) -> Outcome | None:
    """Only a sweep that has ended has one."""
    return run.outcome if isinstance(run, Sweep) and (run.outcome.trials or run.state == "finished") else None
