"""The whole query, under a comment that says what it expects."""

import json

from sqlglot import ErrorLevel, exp

from rai_tracker.errors import ConfigError
from rai_tracker.prediction.model import Model
from rai_tracker.prediction.sql.dialects import Dialect, find_dialect
from rai_tracker.prediction.sql.placing import cluster
from rai_tracker.prediction.sql.steps import Steps
from rai_tracker.prediction.sql.syntax import first_of, text


def model_sql(model: Model, dialect_name: str, table: str, *, ignore_groups: bool, run: str | None) -> str:
    dialect = find_dialect(dialect_name)
    model.check_columns([*model.encoder.readings], "the table", ignore_groups=ignore_groups)
    steps = Steps(dialect)
    placed = steps.named(
        "cluster", cluster(steps, model, uses_groups=bool(model.needs_sensitive) and not ignore_groups)
    )
    results = {"cluster": placed}
    if model.names:
        results["segment"] = first_of([(placed.eq(at), text(name)) for at, name in model.names.items()], exp.null())
    query = steps.query(_table(table, dialect), results)
    header = "".join(f"-- {line}\n" for line in _header(model, list(steps.read), run))
    body = query.sql(dialect.name, copy=False, pretty=True, max_text_width=120, unsupported_level=ErrorLevel.RAISE)
    return f"{header}{body}\n"


def _table(name: str, dialect: Dialect) -> exp.Table:
    parts = str(name).split(".")
    if not all(parts) or len(parts) > 3:
        raise ConfigError(
            f"--table cannot be {name!r}. Give TABLE, SCHEMA.TABLE or CATALOG.SCHEMA.TABLE, without quotes."
        )
    names = (exp.to_identifier(part, quoted=dialect.quotes_tables or None) for part in reversed(parts))
    return exp.Table(**dict(zip(("this", "db", "catalog"), names, strict=False)))


def _header(model: Model, columns: list[str], run: str | None) -> list[str]:
    origin = f" of the run {_quoted(run)}" if run else ""
    lines = [
        f"Places each row as rai-tracker's {_quoted(model.algorithm)} model{origin} does.",
        "It expects these columns, with NULL for a gap:",
    ]
    for column in columns:
        reading = model.encoder.readings[column]
        kinds = {"number": "a number", "date": "a date, or a timestamp in UTC", "category": "text"}
        scale = reading.order and f"one of {', '.join(map(_quoted, reading.order))}; any other text is a gap"
        lines.append(f"  {_quoted(column)}: {scale or kinds['number' if reading.numeric else reading.kind]}")
    return lines


def _quoted(name: str) -> str:
    """With line breaks escaped, as one would end the comment."""
    return json.dumps(name, ensure_ascii=not name.isprintable())
