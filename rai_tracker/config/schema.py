"""The shape of the composed config. conf/config.yaml holds the defaults and says what each key is for."""

from dataclasses import fields
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from rai_tracker.algorithms.algorithm import Dimension
from rai_tracker.data.settings import ReadOptions, Roles, Space
from rai_tracker.errors import ConfigError, suggestion, without_secrets
from rai_tracker.evaluation.aspects import check_weights
from rai_tracker.evaluation.findings.settings import FindingSettings
from rai_tracker.evaluation.limits import Limits
from rai_tracker.evaluation.objective import Objective

Part = TypeVar("Part", ReadOptions, Roles, Space)
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else () if v is None else [v])
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    def part(self, kind: type[Part]) -> Part:
        """The keys of this section that a lower layer takes as its settings."""
        return kind(**{field.name: getattr(self, field.name) for field in fields(kind)})


class Data(Section):
    file: str | None
    sensitive: Names
    features: Names
    drop: Names
    categorical: Names
    id: Names
    outcome: Names
    bands: dict[str, tuple[float, ...]]
    encoding: str | None
    separator: str | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy"] | None
    sheet: str | None
    max_rows: PositiveInt
    max_columns: PositiveInt
    max_unpacked_mb: PositiveInt


class Scoring(Section):
    name: str
    encoding: Literal["standard", "thesis"]
    distance: Literal["euclidean", "manhattan", "cosine", "gower"]
    cluster_on_sensitive: bool
    max_categories: Annotated[int, Field(ge=2)]
    min_group_rows: PositiveInt
    max_group_values: Annotated[int, Field(ge=2)]
    noise: Literal["cluster", "singletons"]
    sample_rows: Annotated[int, Field(ge=50)] | None
    weights: dict[str, dict[str, float]]
    families: Names = ()
    """In a trial's logged config: the families of its sweep, which decide whether some metrics count."""


class AlgorithmSpec(Section):
    estimator: dict[str, Any]
    family: str = "other"
    count: str | None = None
    space: dict[str, Dimension] = {}
    groups: Literal["none", "two", "any"] = "none"
    input: Literal["points", "table"] = "points"
    max_rows: Annotated[int, Field(ge=10)] | None = None
    pair_bytes: NonNegativeInt = 0
    rule: Literal["centres", "mixture", "group_offsets", "learned"] = "learned"
    first_trials: dict[Literal["params", "max_clusters", "most"], Any] | None = None


class Search(Section):
    algorithms: Names
    trials: PositiveInt
    time_limit: PositiveFloat | None
    opening_trials: NonNegativeInt
    coverage_every: NonNegativeInt
    finalists: NonNegativeInt
    finalist_seeds: Annotated[int, Field(ge=2)]
    fair_impact: Annotated[float, Field(ge=0, le=1)]


class Execution(Section):
    workers: PositiveInt | None
    trial_timeout: PositiveFloat | None
    memory_gb: PositiveFloat | None
    scheduler: str | None
    storage: str | None


class Evaluate(Section):
    labels: str | None
    model: str | None
    repeats: NonNegativeInt


class Tracking(Section):
    store: str
    experiment: Annotated[str, Field(min_length=1, max_length=250)] | None
    uri: str | None


class Output(Section):
    as_json: bool
    labels: str | None
    file: str | None
    rows: PositiveInt


class Gate(Section):
    at_least: dict[str, Annotated[float, Field(ge=0, le=1)]]
    baseline: str | None
    tolerance: NonNegativeFloat
    watch: Names


class Predict(Section):
    ignore_groups: bool
    training_file: str | None


class Registry(Section):
    alias: str | None


class Ui(Section):
    port: Annotated[int, Field(ge=1, le=65535)]


class Settings(Section):
    name: Annotated[str, Field(min_length=1, max_length=200)] | None
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    data: Data
    algorithms: Names
    params: dict[str, Any]
    limits: Limits
    objective: Objective
    sampler: dict[str, Any]
    search: Search
    execution: Execution
    evaluate: Evaluate
    findings: FindingSettings
    tracking: Tracking
    output: Output
    gate: Gate
    predict: Predict
    registry: Registry
    ui: Ui
    scoring: Scoring
    metric: dict[str, dict[str, Any]]
    algorithm: dict[str, AlgorithmSpec]

    def named_scores(self, *, with_objective: bool = True) -> dict[str, str]:
        """The scores that limits and the objective read, each with the setting that names it."""
        named = dict.fromkeys(self.limits.at_least, "limits.at_least")
        return named | dict.fromkeys(self.objective.keys if with_objective else (), "The objective")


def validated(config: dict[str, Any], known_keys: list[str]) -> Settings:
    try:
        settings = Settings.model_validate(config)
    except ValidationError as error:
        raise ConfigError(_explained(error, known_keys)) from None
    check_weights(settings.scoring.weights, settings.metric)
    scores = ["rai", "min_aspect", *settings.scoring.weights, *settings.metric]
    for key, setting in settings.named_scores().items():
        if key not in scores:
            options = scores if setting.startswith("limits") else ["weakest_weighted", "pareto", *scores]
            raise ConfigError(f"{setting} names {key!r}, which is no score or aspect. {suggestion(key, options, 40)}")
    for name in (*settings.algorithms, *settings.search.algorithms):
        if name not in settings.algorithm:
            raise ConfigError(f"There is no algorithm {name!r}. {suggestion(name, settings.algorithm)}")
    return settings


def _explained(error: ValidationError, known_keys: list[str]) -> str:
    first = error.errors()[0]
    key = ".".join(str(part) for part in first["loc"])
    if isinstance(cause := first.get("ctx", {}).get("error"), ConfigError):
        return str(cause)
    if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return unknown_key(key, known_keys)
    if first["type"] == "missing":
        return f"The setting {key} is missing."
    hint = " In YAML, quote words such as no and on." if isinstance(first["input"], bool) else ""
    return without_secrets(f"{key} is {first['input']!r}: {first['msg'][0].lower()}{first['msg'][1:]}.{hint}")


def unknown_key(key: str, known_keys: list[str]) -> str:
    last = key.rpartition(".")[2]
    same_ending = [known for known in known_keys if known.endswith(f".{last}")]
    hint = f"Did you mean {same_ending[0]!r}?" if len(same_ending) == 1 else suggestion(key, known_keys, most=0)
    return f"There is no setting {key!r}. {hint if hint.startswith('Did') else '`rai-tracker config` lists them all.'}"
