"""What the user says about a table: how to read it, what its columns are for, and how to encode them."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None means: work it out from the file."""

    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    sheet: str | None = None
    max_rows: int = 20_000_000
    max_columns: int = 10_000
    max_unpacked_mb: int = 4_000


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Column names as the user typed them: an entry may be a comma list, and a sensitive one may be `sex*race`."""

    sensitive: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    bands: dict[str, tuple[float, ...]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Space:
    """The ruler that scores are measured with. All of it enters `scoring_id`."""

    encoding: Literal["standard", "thesis"] = "standard"
    distance: Literal["euclidean", "manhattan", "cosine", "gower"] = "euclidean"
    cluster_on_sensitive: bool = False
    max_categories: int = 30
    min_group_rows: int = 30
    max_group_values: int = 10
    noise: Literal["cluster", "singletons"] = "cluster"
    sample_rows: int | None = 20_000
