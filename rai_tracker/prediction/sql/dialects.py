"""The databases that a query is written for, and what SQLGlot does not translate between them."""

from dataclasses import dataclass

from rai_tracker.errors import ConfigError


@dataclass(frozen=True)
class Dialect:
    name: str
    days: str
    """From the date or timestamp `x` to days since 1970."""
    has_except: bool = True
    """`SELECT * EXCEPT (...)`, which leaves the working columns out of the result."""
    has_translate: bool = True
    character: str | None = "CHR"
    """The function that gives any character from its number."""
    is_typed: bool = True
    """Where not, a column of numbers can hold text such as `NA`, which a cast would turn into 0."""
    quotes_tables: bool = True
    """Snowflake would not find `people` as "people"."""


_EPOCH = "DATE_PART('epoch', CAST(x AS TIMESTAMP)) / 86400"
_MICROS = "UNIX_MICROS(CAST(x AS TIMESTAMP)) / 864e8"
_DIALECTS = (
    Dialect("bigquery", _MICROS),
    Dialect("databricks", _MICROS, character=None),
    Dialect("duckdb", "EPOCH(CAST(x AS TIMESTAMP)) / 86400"),
    Dialect("postgres", _EPOCH, has_except=False),
    Dialect("redshift", _EPOCH),
    Dialect(
        "snowflake", "DATE_PART(epoch_microsecond, CAST(x AS TIMESTAMP)) / CAST(864e8 AS DOUBLE)", quotes_tables=False
    ),
    Dialect("spark", _MICROS, character=None),
    Dialect(
        "sqlite", "JULIANDAY(x) - 2440587.5", has_except=False, has_translate=False, character="CHAR", is_typed=False
    ),
)


def find_dialect(name: str) -> Dialect:
    for dialect in _DIALECTS:
        if dialect.name == str(name).lower():
            return dialect
    raise ConfigError(f"--dialect cannot be {name!r}. Choose from {', '.join(d.name for d in _DIALECTS)}.")
