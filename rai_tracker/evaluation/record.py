"""The scored result of one clustering, as JSON gives it."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, computed_field

from rai_tracker.description.records import Segment
from rai_tracker.evaluation.aspects import Weights, aggregate
from rai_tracker.evaluation.verdict import NewPeople, Verdict

ASPECTS = ("fairness", "privacy", "security", "explainability")
UNDEFINED = "undefined"

Reason = Literal[
    "uses_sensitive",
    "fitted_with_sensitive",
    "merges_segments",
    "splits_segments",
    "other_count",
    "no_exact_rule",
    "describes_less",
    "unstable",
]
ReferenceKind = Literal["natural", "reproducible", "neither"]


class Record(BaseModel):
    """Unknown fields are ignored, so a colleague's slightly newer record still opens."""

    model_config = ConfigDict(extra="ignore")


class Finding(Record):
    code: str
    message: str
    details: dict[str, Any] = {}


class CheckResult(Record):
    status: Literal["found", "absent", "not_applicable", "not_tested"]
    reason: str | None = None
    """For the last two."""


class Checked(Record):
    """What some checks gave."""

    findings: list[Finding] = []
    checks: dict[str, CheckResult] = {}


class Violation(Record):
    limit: str
    """The config key to relax, such as `limits.max_noise_share`."""
    reason: str
    """Two or three words for counting, such as `tiny cluster`."""
    message: str
    value: float | None = None
    bound: float | None = None


class ColumnResult(Record):
    value: float
    score: float


class Interval(Record):
    """A mean over fresh metric seeds, with its 95% interval."""

    mean: float
    low: float
    high: float


class Natural(Record):
    """What the test for gaps found."""

    clusters: int
    """1 where no gap was found."""
    sizes: list[int]
    columns: list[str] = []
    """Those that were tested."""


class Figures(Record):
    """One model's figures under one scoring."""

    rai: float | None = None
    min_aspect: float | None = None
    aspects: dict[str, float] = {}
    scores: dict[str, float] = {}
    values: dict[str, float] = {}

    def score_of(self, key: str) -> float | None:
        """A total, an aspect or a metric's score, by name."""
        return {**self.scores, **self.aspects, "rai": self.rai, "min_aspect": self.min_aspect}.get(key)


class Scores(Figures):
    fairness: Verdict = Verdict()

    @staticmethod
    def of(source: "Scores | Evaluation") -> "Scores":
        figures = {name: getattr(source, name) for name in Figures.model_fields}
        return Scores(**figures, fairness=source.fairness if isinstance(source, Scores) else source.verdict)


class Imitation(Scores):
    """What the stored model gives for the fitted rows, where it only imitates the labels."""

    cluster_sizes: list[int]
    noise_rows: int
    moved_share: float | None
    """Of the rows, those that it places in another cluster. None where the labels were not at hand."""


class Reference(Record):
    """The segments that the data supports, which settle the winner's count."""

    kind: ReferenceKind
    clusters: int
    sizes: list[int]
    params: dict[str, Any] = {}
    """Of the class model with that count."""
    information: float = 0.0
    kept: float = 1.0
    """Its own `segments_kept`."""


class Origin(Record):
    """The run that a frozen model was fitted in."""

    name: str
    run_id: str | None = None
    time: datetime
    source: str
    rows: int
    columns: list[str]
    sources: dict[str, str] = {}
    """The table's column that each of a summary's columns, or of a question's options, is made of."""
    data_id: str
    rai: float | None = None
    """Of the metrics that count on the new data too, so that like is compared with like."""
    disparate_impact: float | None = None
    of_refits: dict[str, float] = {}
    """Its scores that need refits, which new data cannot give."""
    key: str = ""
    number: int | None = None
    partition_id: str | None = None
    fit: Scores = Scores()
    """The stored model's figures at the fit."""


class Carried(Record):
    """How `--like` numbered the clusters."""

    run: str
    numbers: list[int]
    """Of the clusters, from the largest to the smallest."""
    new: list[int]
    gone: list[int]
    gone_names: dict[int, str] = {}


class StoredSummary(Record):
    """What a stored model holds and reads."""

    holds: str
    columns: list[str]
    is_coarse: bool
    """Its figures are rounded so that no row shows, which releases 1 and 2 did not do."""
    may_remember: bool = False
    """It has so many figures for its rows that a person's whole row may show whether they were among them."""


class Evaluation(Figures):
    run_id: str | None = None
    algorithm: str
    params: dict[str, Any] = {}
    status: Literal["ok", "rejected", "failed"]
    by_column: dict[str, dict[str, ColumnResult]] = {}
    """Metric, then sensitive column."""
    not_applicable: dict[str, str] = {}
    cluster_sizes: list[int] = []
    """By number, with 0 for an unused one."""
    cluster_people: list[int] | None = None
    """Under `--per row`: in each cluster, the people whose one drawn row lies in it."""
    unused_numbers: list[int] = []
    """Those of earlier segments that are gone, which `--like` gives to no other."""
    segment_names: dict[int, str] = {}
    like: Carried | None = None
    noise_rows: int = 0
    violations: list[Violation] = []
    findings: list[Finding] = []
    checks: dict[str, CheckResult] = {}
    """By the code of each finding: whether it was looked for, and found."""
    verdict: Verdict = Verdict()
    """Whether it is fair."""
    data_id: str
    scoring_id: str
    error: str | None = None
    number: int | None = None
    """A trial's place in its sweep."""
    partition_id: str | None = None
    fitted_rows: int | None = None
    uses_sensitive: bool = False
    """Whether a sensitive column decides where people are placed."""
    fitted_with_sensitive: bool = False
    passed_over: Reason | None = None
    """Why a trial within the limits could not win."""
    segments: list[Segment] = []
    """Only of a model that was examined: a winner, a fair alternative or an evaluation."""
    confirmed: Interval | None = None
    """A finalist's objective, measured again."""
    tied_with_best: bool | None = None
    repeats: dict[str, list[float]] = {}
    """The scores that depend on the metric seed, under each fresh seed."""
    structure: float | None = None
    """Its separation over that in shuffled copies of the table. None where that was not tested."""
    exact_rule: bool | None = None
    """Whether the model is the fit's own rule, and the labels what it gives. Releases 1 and 2 did not say."""
    agreement: float | None = None
    """How well the stored model reproduces the labels (adjusted Rand index; held out, where its rule is learned)."""
    stored: StoredSummary | None = None
    """Only of a model that was examined."""
    imitation: Imitation | None = None
    drift: dict[str, Any] | None = None
    """For a frozen model on new data: how cluster shares and features have moved since the fit."""
    origin: Origin | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def new_people(self) -> NewPeople | None:
        return self.verdict.new_people

    def with_checks(self, *results: Checked) -> "Evaluation":
        """A later result for a code replaces an earlier one, but what was found stays found."""
        findings = [*self.findings, *(finding for result in results for finding in result.findings)]
        checks = self.checks | {code: check for result in results for code, check in result.checks.items()}
        checks |= {finding.code: CheckResult(status="found") for finding in findings}
        return self.model_copy(update={"findings": findings, "checks": dict(sorted(checks.items()))})

    def totalled(self, weights: Weights) -> "Evaluation":
        """An undefined score counts as 0 rather than dropping out, or one giant cluster would score best of all."""
        undefined = {name: 0.0 for name, why in self.not_applicable.items() if why.startswith(UNDEFINED)}
        return self.model_copy(update=aggregate(undefined | self.scores, weights)._asdict())

    @property
    def sizes(self) -> dict[int, int]:
        """Each cluster's rows, by its number."""
        return {number: rows for number, rows in enumerate(self.cluster_sizes) if number not in self.unused_numbers}

    @property
    def rows(self) -> int:
        return sum(self.cluster_sizes) + self.noise_rows

    def is_stored_model_scored(self, metrics: Collection[str]) -> bool:
        """Otherwise `predict` may place these rows in ways that no figure here describes."""
        if self.imitation is not None:
            return all(name in self.imitation.scores for name in metrics if name in self.scores)
        is_exact = self.agreement == 1 if self.exact_rule is None else self.exact_rule
        return is_exact or self.drift is not None or self.status == "failed"

    def as_stored(self) -> "Evaluation":
        """With the stored model's figures in place of the labels'."""
        if self.imitation is None:
            return self
        figures = {name: value for name, value in self.imitation if name in Evaluation.model_fields}
        return self.model_copy(update=figures | {"verdict": self.imitation.fairness, "imitation": None})

    @property
    def saw_these_groups(self) -> bool:
        """It was fitted with the groups of the very rows that it is scored on, which flatters its fairness."""
        return self.fitted_with_sensitive and (self.origin is None or self.origin.data_id == self.data_id)

    @property
    def is_bare_labels(self) -> bool:
        """The clusters were made elsewhere, so nothing is known of what they read."""
        return self.algorithm == "labels" and self.drift is None

    @property
    def frozen_features(self) -> list[str]:
        """The columns that a frozen model reads. Any other model has none."""
        return [feature["column"] for feature in (self.drift or {}).get("features", ())]

    def name_segments(self, names: dict[int, str]) -> None:
        self.segment_names = names
        self.segments = [segment.model_copy(update={"name": names.get(segment.cluster)}) for segment in self.segments]

    @property
    def title(self) -> str:
        return f"{self.algorithm} k={len(self.sizes)}" if self.status != "failed" else f"{self.algorithm} failed"
