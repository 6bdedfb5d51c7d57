"""The databases that a query is written for, and all that differs between them. In a template, `@` is the cell."""

import re
from dataclasses import dataclass

from sqlglot import exp

from rai_tracker.errors import ConfigError

_NUMERAL = "'^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-2]?[0-9]{1,2})? *$'"
_DAY = "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_TIME = "[T ][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?"
_PLAIN_DATE, _ZONED_DATE = f"'{_DAY}({_TIME})?$'", f"'{_DAY}{_TIME}(Z|[-+][0-9:]+)$'"


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str
    number: str
    """A double, or NULL. A float32 goes through text, as in `predict`, so that its 0.1 is the 0.1 of a file."""
    days: str
    """Days since 1970 in UTC, or NULL. A moment without a zone is in UTC, whatever the session's zone."""
    text: str = "CAST(@ AS TEXT)"
    flag: str | None = None
    """Takes the place of `text` for a column of true and false, where the cast would not give those words."""
    element: str | None = None
    """The item of `{items}` at `{place}`, counted from 1, where a list is shorter and faster than a CASE."""
    greatest: str = "GREATEST"
    trim: str = "TRIM({text}, {characters})"
    character: str | None = "CHR"
    """The function that gives any character from its number."""
    has_translate: bool = True
    lateral: str | None = None
    """Joins `{query}` to each row as `rai_placed.value`, where no `SELECT * EXCEPT` could drop the working columns."""
    without: str = "EXCEPT"
    folds_names: bool = False
    """It keeps plain names in capitals, so quotes would miss them."""
    substitutes: bool = False
    """It replaces `${x}` anywhere in a query's text."""
    most_columns: int | None = None
    most_characters: int | None = None

    def literal(self, text: str) -> str:
        written = exp.Literal.string(text).sql(self.name)
        return written.replace("${", "\\u0024{") if self.substitutes else written

    def reference(self, *names: str) -> str:
        """A table, or a column after its table."""
        parts = (
            exp.to_identifier(name, quoted=not (self.folds_names and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)))
            for name in names
        )
        written = ".".join(part.sql(self.name) for part in parts)
        return f"IDENTIFIER({self.literal(written)})" if self.substitutes and "${" in written else written


def _spark(name: str) -> Dialect:
    text = "CAST(@ AS STRING)"
    return Dialect(
        name=name,
        text=text,
        number=f"CASE WHEN TYPEOF(@) = 'double' THEN TRY_CAST(@ AS DOUBLE) ELSE TRY_CAST({text} AS DOUBLE) END",
        days=f"UNIX_MICROS(CASE WHEN TYPEOF(@) = 'timestamp' OR {text} RLIKE {_ZONED_DATE} "
        f"THEN TRY_CAST(@ AS TIMESTAMP) WHEN {text} RLIKE {_PLAIN_DATE} "
        f"THEN CAST(CAST(TRY_CAST({text} AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP) END) / 864e8",
        element="ELEMENT_AT(ARRAY({items}), {place})",
        trim="BTRIM({text}, {characters})",
        character=None,
        substitutes=True,
    )


_ISO = "(TO_JSON(@) #>> '{}')"  # A cast to text would follow the session's DateStyle.
_DIALECTS = (
    Dialect(
        name="bigquery",
        text="CAST(@ AS STRING)",
        number="SAFE_CAST(@ AS FLOAT64)",
        days="UNIX_MICROS(SAFE_CAST(@ AS TIMESTAMP)) / 864e8",
        most_columns=10_000,
        most_characters=1_024_000,
    ),
    _spark("databricks"),
    Dialect(
        name="duckdb",
        number="CASE WHEN TYPEOF(@) IN ('FLOAT', 'BOOLEAN') THEN TRY_CAST(CAST(@ AS TEXT) AS DOUBLE) "
        "ELSE TRY_CAST(@ AS DOUBLE) END",
        days="CASE WHEN TYPEOF(@) IN ('TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ_NS') "
        "THEN EPOCH_US(TRY_CAST(@ AS TIMESTAMPTZ)) "
        "WHEN TYPEOF(@) = 'DATE' OR TYPEOF(@) LIKE 'TIMESTAMP%' THEN EPOCH_US(TRY_CAST(@ AS TIMESTAMP)) "
        f"WHEN CAST(@ AS TEXT) SIMILAR TO {_PLAIN_DATE} THEN EPOCH_US(TRY_CAST(@ AS TIMESTAMP)) "
        f"WHEN CAST(@ AS TEXT) SIMILAR TO {_ZONED_DATE} THEN EPOCH_US(TRY_CAST(@ AS TIMESTAMPTZ)) END / 864e8",
        element="[{items}][{place}]",
        without="EXCLUDE",
    ),
    Dialect(
        name="postgres",
        number=f"CASE WHEN CAST(@ AS TEXT) ~ {_NUMERAL} THEN CAST(CAST(@ AS TEXT) AS DOUBLE PRECISION) END",
        days=f"CAST(CASE WHEN {_ISO} ~ {_PLAIN_DATE} THEN EXTRACT(EPOCH FROM CAST({_ISO} AS TIMESTAMP)) "
        f"WHEN {_ISO} ~ {_ZONED_DATE} THEN EXTRACT(EPOCH FROM CAST({_ISO} AS TIMESTAMPTZ)) END "
        "AS DOUBLE PRECISION) / 86400",
        element="(CAST(ARRAY[{items}] AS DOUBLE PRECISION[]))[{place}]",
        lateral="CROSS JOIN LATERAL ({query}\nLIMIT 1) AS rai_placed (value)",
        most_columns=1_664,
    ),
    Dialect(
        name="redshift",
        text="CAST(@ AS VARCHAR(MAX))",
        flag="CASE WHEN @ IN ('true', 'True', 'TRUE') THEN 'true' "
        "WHEN @ IN ('false', 'False', 'FALSE') THEN 'false' END",
        number="TRY_CAST(@ AS DOUBLE PRECISION)",
        days="DATE_PART(epoch, @) / CAST(86400 AS DOUBLE PRECISION)",
        without="EXCLUDE",
        trim="BTRIM({text}, {characters})",
        most_columns=1_600,
        most_characters=16_000_000,
    ),
    Dialect(
        name="snowflake",
        number="CAST(@ AS DOUBLE)",
        days="DATE_PART(epoch_microsecond, @) / CAST(864e8 AS DOUBLE)",
        without="EXCLUDE",
        folds_names=True,
    ),
    _spark("spark"),
    Dialect(
        name="sqlite",
        flag="CASE CAST(@ AS TEXT) WHEN '1' THEN 'true' WHEN '0' THEN 'false' ELSE CAST(@ AS TEXT) END",
        # The comparison turns text into a number only if all of it is one, where the cast alone would give 0.
        number="CASE WHEN CAST(@ AS NUMERIC) = @ THEN CAST(@ AS REAL) END",
        days="CASE WHEN @ GLOB '[0-9][0-9][0-9][0-9]-*' THEN ROUND((JULIANDAY(@) - 2440587.5) * 864e5) / 864e5 END",
        greatest="MAX",
        character="CHAR",
        has_translate=False,
        lateral="CROSS JOIN JSON_EACH(JSON_ARRAY(({query}))) AS rai_placed",
        most_columns=2_000,
    ),
)


def find_dialect(name: str) -> Dialect:
    for dialect in _DIALECTS:
        if dialect.name == str(name).lower():
            return dialect
    raise ConfigError(f"--dialect cannot be {name!r}. Choose from {', '.join(d.name for d in _DIALECTS)}.")
