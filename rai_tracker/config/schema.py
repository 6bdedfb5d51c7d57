"""The composed config: each setting with its type, its default, and the flag that is short for it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from rai_tracker.algorithms.algorithm import AlgorithmSpec
from rai_tracker.config.values import pairs
from rai_tracker.data.settings import ReadOptions, Roles, Space
from rai_tracker.evaluation.checks.settings import FindingSettings
from rai_tracker.evaluation.limits import Limits
from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.ranking import LEAST_INFORMATION, LEAST_KEPT, Ranking
from rai_tracker.evaluation.record import Reference
from rai_tracker.setting import EVERY, FITTING, REFITTING, TABLE, TRACKED, Names, Setting

Share = Annotated[float, Field(ge=0, le=1)]
SWEEP, GATE, EXPORT = ("sweep",), ("gate",), ("export",)


def _comma_lists(_flag: str, texts: Sequence[str]) -> list[str]:
    return [name.strip() for names in texts for name in names.split(",")]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )


@dataclass(frozen=True, kw_only=True)
class Data(ReadOptions, Roles):
    file: Annotated[str | None, Setting("The table; by default the diabetes example.", functions=FITTING)] = None


@dataclass(frozen=True, kw_only=True)
class Scoring(Space):
    name: str
    weights: dict[str, dict[str, float]]
    families: Names = ()
    """In a trial's logged config: the families of its sweep, which decide whether some metrics count."""

    @property
    def space(self) -> Space:
        return Space(**{field.name: getattr(self, field.name) for field in fields(Space)})


class Search(Section):
    algorithms: Annotated[Names, Setting("One that cannot run on the table is skipped with a note.")] = ()
    trials: Annotated[PositiveInt, Setting("How many parameter sets to try.", "--trials N", SWEEP)] = 60
    time_limit: Annotated[
        PositiveFloat | None, Setting("Stop after this time, and pick a winner.", "--time-limit SECONDS", SWEEP)
    ] = None
    pick: Annotated[
        Literal["natural", "score"] | None,
        Setting("With score, the top score always wins. The default is natural.", "--pick RULE", (*SWEEP, "compare")),
    ] = None
    reference: Annotated[
        bool, Setting("Whether reproducible classes set the number of clusters. If false, only gaps do.")
    ] = True
    least_information: Annotated[
        Share, Setting("A winner needs this share of the best information at its number of clusters.")
    ] = LEAST_INFORMATION
    least_kept: Annotated[Share, Setting("A winner needs this much of segments_kept and segments_whole.")] = LEAST_KEPT
    may_read_groups: Annotated[
        Names | None,
        Setting("These may read the group, or lack an exact rule, and win. By default those asked for."),
    ] = None
    opening_trials: Annotated[
        NonNegativeInt, Setting("Random trials of each algorithm that has no obvious first one.")
    ] = 2
    finalists: Annotated[NonNegativeInt, Setting("How many leading trials to score again.", "--finalists N", SWEEP)] = 5
    finalist_seeds: Annotated[int, Field(ge=2)] = 5
    fair_impact: Annotated[
        Share | None,
        Setting("The disparate impact that a fair alternative must reach; by default findings.rate_ratio."),
    ] = None


class Execution(Section):
    workers: Annotated[PositiveInt | None, Setting("Parallel trials. Default: one per core.", "--workers N", SWEEP)] = (
        None
    )
    trial_timeout: Annotated[
        PositiveFloat | None, Setting("Fail a trial that takes longer.", "--trial-timeout SECONDS", SWEEP)
    ] = None
    memory_gb: Annotated[PositiveFloat | None, Setting("For all workers together; by default what is free.")] = None
    scheduler: Annotated[str | None, Setting("Run the trials on this Dask cluster.", "--scheduler URL", SWEEP)] = None
    storage: Annotated[str | None, Setting("Optuna's database, if not the local one.", "--storage URL", SWEEP)] = None
    multirun: Annotated[bool, Setting("One sweep for each combination, as in seed=1,2.", "--multirun", SWEEP)] = False


class Evaluate(Section):
    labels: Annotated[
        str | None, Setting("Score these labels instead of fitting.", "--labels COLUMN_OR_FILE", ("evaluate",))
    ] = None
    model: Annotated[str | None, Setting("Score a run's model without a refit.", "--model RUN", ("evaluate",))] = None
    repeats: Annotated[NonNegativeInt, Setting("Fresh metric seeds, by which a difference is told from noise.")] = 5


class Tracking(Section):
    store: Annotated[str, Field(min_length=1), Setting("The folder that holds your runs.", "--store DIR", TRACKED)] = (
        "rai-runs"
    )
    experiment: Annotated[
        Annotated[str, Field(min_length=1, max_length=250)] | None,
        Setting("MLflow's experiment; by default the file's name, or the last used.", "--experiment NAME", TRACKED),
    ] = None
    uri: Annotated[
        str | None, Setting("A shared MLflow; by default MLFLOW_TRACKING_URI.", "--tracking-uri URI", TRACKED)
    ] = None


class Output(Section):
    as_json: Annotated[bool, Setting("Print one JSON document.", "--json", EVERY, functions=())] = False
    labels: Annotated[str | None, Setting("Write each row's cluster as CSV.", "--save-labels FILE", FITTING)] = None
    file: Annotated[
        str | None, Setting("The file to write.", "--output FILE", ("history", "predict", "export", "report"))
    ] = None
    rows: Annotated[
        PositiveInt, Setting("Rows to print; JSON holds all.", "--rows N", ("compare", "history"), functions=())
    ] = 30


class Gate(Section):
    at_least: Annotated[
        dict[str, Share], Setting("A minimum for rai or another score.", "--at-least KEY=VALUE", GATE, parse=pairs)
    ] = {}
    baseline: Annotated[str | None, Setting("Fail if the score is below this run's.", "--baseline RUN", GATE)] = None
    tolerance: Annotated[NonNegativeFloat, Setting("The drop in score that is allowed.", "--tolerance X", GATE)] = 0.01
    remeasure: Annotated[
        bool, Setting("If their data or scoring differ, score both runs again.", "--remeasure", GATE)
    ] = False
    watch: Annotated[Names, Setting("The scores that may not fall below the baseline's.")] = ("rai",)


class Predict(Section):
    ignore_groups: Annotated[
        bool, Setting("Assign rows without reading the sensitive column.", "--ignore-groups", ("predict", "export"))
    ] = False
    explain: Annotated[bool, Setting("Add the reason for each row's cluster.", "--explain", ("predict",))] = False
    training_file: Annotated[
        str | None,
        Setting(
            "The run's own table, if it has moved and must be read again.",
            "--training-file FILE",
            (*REFITTING, *GATE),
            functions=(*FITTING, *GATE),
        ),
    ] = None


class Export(Section):
    dialect: Annotated[
        str,
        Setting(
            "duckdb, sqlite, postgres, bigquery, snowflake, spark, databricks, redshift.", "--dialect NAME", EXPORT
        ),
    ] = "duckdb"
    table: Annotated[str, Setting("The table that the query reads.", "--table NAME", EXPORT)] = "people"


class Registry(Section):
    alias: Annotated[str | None, Setting("Point this alias at the new version.", "--alias NAME", ("register",))] = None


class Ui(Section):
    port: Annotated[int, Field(ge=1, le=65535), Setting("The port on 127.0.0.1.", "--port N", ("ui",))] = 5000


class Settings(Section):
    data: Data
    algorithms: Annotated[
        Names, Setting("Use this algorithm.", "--algorithm NAME", FITTING, keyword="algorithms", parse=_comma_lists)
    ] = ()
    params: Annotated[
        dict[str, Any],
        Setting("Fix a parameter, as in n_init=10.", "--param KEY=VALUE", FITTING, keyword="params", parse=pairs),
    ] = {}
    limits: Limits
    policy: Annotated[
        str | None,
        Setting("A YAML file of limits to meet.", "--policy FILE", (*FITTING, "gate", "register", "report")),
    ] = None
    objective: Annotated[
        Objective,
        Setting("What to maximise: rai, min_aspect, pareto or any score.", "--objective NAME", ("sweep", "compare")),
    ]
    sampler: dict[str, Any]
    search: Search
    name: Annotated[
        Annotated[str, Field(min_length=1, max_length=200)] | None,
        Setting("The run's name. Repeat a sweep's name to continue it.", "--name NAME", FITTING),
    ] = None
    like: Annotated[str | None, Setting("Keep this run's segment numbers and names.", "--like RUN", FITTING)] = None
    against: Annotated[
        str | None,
        Setting("The run to compare with, or none; by default the previous one.", "--against RUN", FITTING),
    ] = None
    seed: Annotated[
        int, Field(ge=0, lt=2**32), Setting("The seed of all random choices.", "--seed N", (*TABLE, "config"))
    ] = 0
    execution: Execution
    evaluate: Evaluate
    findings: FindingSettings
    gate: Gate
    predict: Predict
    export: Export
    registry: Registry
    ui: Ui
    tracking: Tracking
    output: Output
    scoring: Annotated[Scoring, Setting("robust, standard, extended or thesis.", functions=(*FITTING, "compare"))]
    metric: dict[str, dict[str, Any]]
    algorithm: dict[str, AlgorithmSpec]

    def ranking(self, reference: Reference | None = None) -> Ranking:
        search = self.search
        return Ranking(
            objective=self.objective,
            by_score=search.pick == "score" or (search.pick is None and self.scoring.encoding == "thesis"),
            reference=reference,
            asked_for=self.algorithms if search.may_read_groups is None else search.may_read_groups,
            least_kept=search.least_kept,
            least_information=search.least_information,
            least_stability=self.findings.min_stability,
        )

    @property
    def scores(self) -> list[str]:
        """What a floor or the objective may name."""
        return ["rai", "min_aspect", *self.scoring.weights, *self.metric]

    def named_scores(self, *, with_objective: bool = True) -> dict[str, str]:
        """The scores that limits and the objective read, each with the setting that names it."""
        named = dict.fromkeys(self.limits.at_least, "limits.at_least")
        return named | dict.fromkeys(self.objective.keys if with_objective else (), "The objective")
