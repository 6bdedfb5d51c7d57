"""What the user says about a table: how to read it, what its columns are for, and how to encode them."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, PositiveInt

from rai_tracker.errors import DataError
from rai_tracker.setting import READING, TABLE, Names, Setting, column_pairs, split_pair

EVERY_COLUMN = "*"

Columns = Literal["scored", "prepared", "numbers", "gaps"]
"""What an algorithm is fitted on: the columns as scored, prepared, only the numbers, or those tested for gaps."""


def _bands(flag: str, texts: Sequence[str]) -> dict[str, list[str]]:
    return {column: cuts.strip("[]").split(",") for column, cuts in column_pairs(flag, texts).items()}


def _words_by_column(given: Any) -> dict[str, tuple[str, ...]]:
    """From `COL=a,b` texts or a mapping. Without a column, the words are for all: `*`."""
    pairs: list[Any]
    if not isinstance(given, Mapping):
        given = [] if given is None else given if isinstance(given, list | tuple) else [given]
        pairs = [text.split("=", 1) if "=" in text else (EVERY_COLUMN, text) for text in map(str, given)]
    else:
        pairs = list(given.items())
    lists: dict[str, tuple[str, ...]] = {}
    for column, words in pairs:
        words = next(csv.reader([words], skipinitialspace=True), []) if isinstance(words, str) else words
        words = words if isinstance(words, Iterable) else [words]
        lists[str(column)] = (*lists.get(str(column), ()), *(str(word).strip() for word in words))
    return lists


def _scales(given: Any) -> dict[str, tuple[str, ...]]:
    """A table may have several scales for `*`, which get the keys `**`, `***` and so on."""
    if not isinstance(given, list | tuple):
        return _scales([given]) if isinstance(given, str) else _words_by_column(given)
    scales: dict[str, tuple[str, ...]] = {}
    for text in map(str, given):
        split_pair("--ordered 'COL=low,mid,high'", text, text.find("="))
        for column, words in _words_by_column(text).items():
            while column in scales and not column.strip(EVERY_COLUMN):
                column += EVERY_COLUMN
            scales[column] = words
    return scales


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None means: work it out from the file."""

    encoding: Annotated[str | None, Setting("The file's text encoding.", "--encoding NAME", READING)] = None
    separator: Annotated[str | None, Setting("The character between columns.", "--separator CHAR", READING)] = None
    decimal: Annotated[Literal[".", ","] | None, Setting("The decimal mark, . or ,", "--decimal CHAR", READING)] = None
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Setting("How to read 01/02/2024: dmy or mdy.", "--date-order ORDER", READING)
    ] = None
    sheet: Annotated[str | None, Setting("The sheet to read from a workbook.", "--sheet NAME", READING)] = None
    header_rows: Annotated[
        Annotated[int, Field(ge=0, le=20)] | None,
        Setting("The number of header rows; 0 for none.", "--header-rows N", READING),
    ] = None
    missing: Annotated[
        dict[str, tuple[str, ...]],
        BeforeValidator(_words_by_column),
        Setting(
            "Read this code as missing: age=999, or 999 for all columns.",
            "--missing [COL=]CODE",
            READING,
            parse=lambda _, texts: _words_by_column(texts),
        ),
    ] = field(default_factory=dict)
    ordered: Annotated[
        dict[str, tuple[str, ...]],
        BeforeValidator(_scales),
        Setting(
            "Ordered answers, as in 'size=low,mid,high'. With '*=…', every column that has those answers.",
            "--ordered COL=WORDS",
            READING,
            parse=lambda _, texts: _scales(texts),
        ),
    ] = field(default_factory=dict)
    max_rows: PositiveInt = 20_000_000
    max_columns: PositiveInt = 10_000
    max_unpacked_mb: PositiveInt = 4_000

    def __post_init__(self) -> None:
        object.__setattr__(self, "missing", _words_by_column(self.missing))
        object.__setattr__(self, "ordered", _scales(self.ordered))

    def check_size(self, source: str, *, rows: int = 0, columns: int = 0, unpacked: int = 0) -> None:
        for size, limit, unit, key in (
            (rows, self.max_rows, "rows", "max_rows"),
            (columns, self.max_columns, "columns", "max_columns"),
            (unpacked / 1e6, self.max_unpacked_mb, "MB when unpacked", "max_unpacked_mb"),
        ):
            if size > limit:
                raise DataError(f"{source} has more than {limit:,} {unit}. Use a part of it, or raise data.{key}.")


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Column names as the user typed them: an entry may be a comma list, and a sensitive one may be `sex*race`."""

    sensitive: Annotated[Names, Setting("Check fairness by this column, or 'sex*race'.", "--sensitive COL", TABLE)] = ()
    features: Annotated[Names, Setting("Cluster on this column.", "--feature COL", TABLE, keyword="features")] = ()
    drop: Annotated[Names, Setting("Leave this column out.", "--drop COL", TABLE)] = ()
    categorical: Annotated[Names, Setting("Read this column as categories.", "--categorical COL", TABLE)] = ()
    id: Annotated[Names, Setting("An id, which is copied to saved labels. Never a feature.", "--id COL", TABLE)] = ()
    outcome: Annotated[Names, Setting("Report this column by cluster. Never a feature.", "--outcome COL", TABLE)] = ()
    bands: Annotated[
        dict[str, tuple[float, ...]],
        Setting("Cut a sensitive number into groups: age=30,50,65.", "--bands COL=CUTS", TABLE, parse=_bands),
    ] = field(default_factory=dict)
    transform: Annotated[
        dict[str, Literal["log", "rank", "clip", "none"]],
        Setting("Transform a column: log, rank, clip or none.", "--transform COL=KIND", TABLE, parse=column_pairs),
    ] = field(default_factory=dict)
    weight: Annotated[
        dict[str, float], Setting("Multiply the scaled column by W.", "--weight COL=W", TABLE, parse=column_pairs)
    ] = field(default_factory=dict)
    per: Annotated[
        Literal["person", "row"] | None,
        Setting("If a person has several rows, cluster by person (the default) or by row.", "--per WHAT", TABLE),
    ] = None
    as_is: Annotated[
        bool, Setting("Turn off automatic preparation. The default scoring is then standard.", "--as-is", TABLE)
    ] = False


@dataclass(frozen=True, kw_only=True)
class Space:
    """The space that scores are measured in. All of it enters `scoring_id`, so a new field would change every id."""

    encoding: Literal["standard", "robust", "thesis"] = "standard"
    distance: Literal["euclidean", "manhattan", "cosine", "gower"] = "euclidean"
    cluster_on_sensitive: bool = False
    max_categories: Annotated[int, Field(ge=2)] = 30
    min_group_rows: PositiveInt = 30
    max_group_values: Annotated[int, Field(ge=2)] = 10
    noise: Literal["cluster", "singletons"] = "cluster"
    sample_rows: Annotated[int, Field(ge=50)] | None = 20_000


AnySettings = TypeVar("AnySettings", bound=Roles | ReadOptions)
Action = Literal[
    "left_out", "audited", "missing", "ordered", "split", "seconds", "dates", "merged", "codes", "log", "clip",
    "weighted", "unanswered", "per",
]  # fmt: skip
SURVEY_WEIGHT = "a survey weight"
TELLING_AUC, TELLING_CORRELATION = 0.98, 0.9
"""From these on, one feature gives another column away."""


@dataclass(frozen=True)
class Choice:
    """An automatic choice. It is published, so it quotes only our own words and codes that many rows hold."""

    column: str | None
    action: Action
    reason: str
    undo: str
    """The flag that undoes it."""
    values: tuple[str, ...] = ()
    """The codes, the scale's words, or what is clustered."""


def with_choices(settings: AnySettings, choices: Sequence[Choice]) -> AnySettings:
    """The settings that the user would have given to the same effect."""

    def chosen(action: Action) -> dict[str, tuple[str, ...]]:
        return {choice.column: choice.values for choice in choices if choice.action == action and choice.column}

    changes: dict[str, object] = {}
    if isinstance(settings, Roles):
        changes |= {
            "drop": (*settings.drop, *chosen("left_out")),
            "sensitive": (*settings.sensitive, *chosen("audited")),
        }
        for key, [per] in chosen("per").items():
            changes |= {"per": per, "id": settings.id if key in settings.id else (*settings.id, key)}
    if isinstance(settings, ReadOptions):
        changes |= {"missing": settings.missing | chosen("missing"), "ordered": settings.ordered | chosen("ordered")}
    return replace(settings, **changes)  # type: ignore[arg-type]
