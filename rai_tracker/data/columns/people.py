"""From a log to one row per person: what is kept of each column."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rai_tracker.data.columns.choosing import NOT_SELECTED, Column, uninformative
from rai_tracker.data.columns.dates import as_numbers
from rai_tracker.data.columns.logs import Log, looked_at, varies
from rai_tracker.data.columns.names import name_words, names_a_key, names_a_serial
from rai_tracker.data.columns.roles import NamedColumns
from rai_tracker.data.columns.summary import COUNT, OWN_COLUMNS, RECENCY, SPAN, Part, People, Summary
from rai_tracker.data.columns.values import Levels, Reading, Values, is_missing
from rai_tracker.data.disclosure import FEWEST_ROWS, OTHER_VALUES
from rai_tracker.errors import DataError

_MOST_VALUES = 100
_EARLIEST_DAY = -25_567.0  # 1900, for a log in which under five people have a date.
_YES = ("yes", "true", "1", "y")


def _plain_values(values: Values) -> np.ndarray:
    return values.codes if isinstance(values, Levels) else as_numbers(values)


def without_numbering(columns: Sequence[Column], log: Log, named: NamedColumns) -> list[Column]:
    """Without the features that only number the rows or name the people, which repeat too much to look like ids."""
    return [
        replace(column, role="dropped", clustered=False, reason=reason)
        if column.role == "feature"
        and column.name not in (*named.features, *named.categorical)
        and (reason := _numbering(column, log))
        else column
        for column in columns
    ]


def _numbering(column: Column, log: Log) -> str | None:
    assert column.values is not None
    if (names_a_key(column.name) or names_a_serial(column.name)) and not _is_measure(column, log):
        is_coded_key = names_a_key(column.name) and column.holds_codes
        if column.kind == "number" or is_coded_key or len(column.cells.texts) > log.people.count / 2:
            return "it looks like an id"
    elif isinstance(values := column.values, Levels):
        if len(values.keys) > log.people.count / 2 and not varies(log.people, values.codes, 0.1):
            return "it looks like a name"
    elif log.per == "person" and column.kind == "number":
        found = looked_at(log.people, values)
        if ((found["nunique"] == found["count"]) & (found["max"] - found["min"] + 1 == found["count"])).mean() > 0.9:
            return "it counts a person's rows"
    return None


def _is_measure(column: Column, log: Log) -> bool:
    """Nothing is numbered in fractions, and an index with few values is a score, such as Charlson's."""
    if column.kind != "number":
        return False
    is_score = name_words(column.name)[-1:] == ("index",) and len(column.cells.texts) <= log.people.count / 2
    return is_score or bool((np.asarray(column.values) % 1 > 0).any())


def per_person(
    columns: Sequence[Column], log: Log, named: NamedColumns, notes: list[str]
) -> tuple[list[Column], Summary]:
    """The columns of one row per person, and the summary that makes those that are used."""
    summary = _fit_summary(columns, log, named)
    result = []
    for column in summarised(columns, log, summary, notes):
        if reason := column.role == "feature" and column.values is not None and uninformative(column.values):
            notes.append(f"Left out {column.name!r}: {reason}.")
        result.append(replace(column, role="dropped", clustered=False, reason=reason) if reason else column)
    return result, summary


def _fit_summary(columns: Sequence[Column], log: Log, named: NamedColumns) -> Summary:
    used = [column for column in columns if column.role in ("feature", "sensitive") and column.values is not None]
    varying = {c.name for c in used if c.values is not None and varies(log.people, _plain_values(c.values), 0.1)}
    date = next((c for c in used if (c.role, c.kind) == ("feature", "date") and c.name in varying), None)
    selects = any(column.reason == NOT_SELECTED for column in columns)
    parts = [Part(name=COUNT, how="count", source=log.key)] * (not selects or COUNT in named.features)
    last_day = 0.0
    for column in used:
        if column is date:
            parts += [
                Part(name=RECENCY, how="since", source=column.name),
                Part(name=SPAN, how="span", source=column.name),
            ]
            last_day = log.people.last_day(as_numbers(np.asarray(column.values)), _EARLIEST_DAY)
        else:
            parts.append(_part(column, log.people, changes=column.name in varying))
    names = [*(part.name for part in parts), *(column.name for column in columns if column not in used)]
    if clash := next((name for name in names if names.count(name) > 1), None):
        raise DataError(f"The summary of each person has a column {clash!r}, and so has the table. Rename the table's.")
    return Summary(
        key=log.key,
        parts=tuple(part for part in parts if part.name not in named.drop),
        readings={column.name: column.reading for column in used},
        date=date.name if date else None,
        last_day=last_day,
        nobody=log.nobody,
    )


def _part(column: Column, people: People, *, changes: bool) -> Part:
    """A feature that changes within a person is named for what is taken of it."""
    name, values = column.name, column.values
    is_renamed = changes and column.role == "feature"
    assert values is not None
    if isinstance(values, Levels):
        yes = [key for key in values.keys if key in _YES]
        if column.role == "feature" and len(values.keys) == 2 and yes and varies(people, values.codes, 0):
            share = (yes[0], OTHER_VALUES)  # A rare yes would never be anyone's commonest value.
            return Part(name=f"mean {name}", how="mean", source=name, decimals=4, keys=share, labels=share)
        holders = people.holders(values)
        kept = [
            code for code in np.sort(np.argsort(-holders, kind="stable")[:_MOST_VALUES]) if holders[code] >= FEWEST_ROWS
        ]
        keys, labels = ((*(names[code] for code in kept), OTHER_VALUES) for names in (values.keys, values.labels))
        return Part(
            name=f"usual {name}" if is_renamed else name, how="commonest", source=name, keys=keys, labels=labels
        )
    if column.kind == "date" or column.role == "sensitive":
        return Part(name=f"latest {name}" if is_renamed else name, how="latest", source=name)
    sizes = np.abs(values[:: 1 + len(values) // 10_000])
    usual = float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 1.0
    decimals = max(2, 4 - math.floor(math.log10(usual)))
    return Part(name=f"mean {name}" if is_renamed else name, how="mean", source=name, decimals=decimals)


def summarised(columns: Sequence[Column], log: Log, summary: Summary, notes: list[str]) -> list[Column]:
    """One row per person. A column that the summary lacks, such as an outcome, is summarised in the same way."""
    read = {column.name: column.values for column in columns if column.values is not None}
    summary = summary.keeping([part.name for part in summary.parts if part.how == "count" or part.source in read])
    values, result = summary.of(log.people, read), []
    for column in columns:
        if column.role == "sensitive" and varies(log.people, _plain_values(read[column.name]), 0):
            taken = "commonest" if isinstance(column.values, Levels) else "highest"
            notes.append(f"{column.name!r} varies within some people, who are audited by their {taken} value.")
        parts = [part for part in summary.parts if part.source == column.name]
        if column.role in ("id", "dropped"):
            result.append(column)
        elif not parts and column.name not in summary.readings:
            result.append(replace(column, values=_reported(column, log.people)))
        result += [_summary_column(column, part, values[part.name]) for part in parts]
    return result


def _reported(column: Column, people: People) -> Values:
    """Of an outcome with two values, whether a person ever had the one that is a yes, or else the rarer one."""
    values = column.values
    assert values is not None
    if column.role != "outcome" or not isinstance(values, Levels) or len(values.keys) != 2:
        return _part(column, people, changes=False).of(people, {column.name: values}, 0.0)
    event = next((code for code, key in enumerate(values.keys) if key in _YES), int(values.sizes.argmin()))
    ever, known = people.total(values.codes == event) > 0, people.total(~is_missing(values)) > 0
    codes = np.where(known, np.where(ever, event, 1 - event), -1)
    return replace(values, codes=codes, sizes=np.bincount(codes + 1, minlength=3)[1:])


def _summary_column(source: Column, part: Part, values: Values) -> Column:
    """Its cells keep the name by which flags know it: its source's, or else its own."""
    if part.name in OWN_COLUMNS:
        source = replace(
            source, cells=replace(source.cells, name=part.name), role="feature", clustered=True, kind="number"
        )
    reading = (
        replace(source.reading, missing=())
        if isinstance(values, Levels)
        else Reading(kind="date" if source.kind == "date" else "number")
    )
    return replace(source, name=part.name, kind=reading.kind, reading=reading, values=values)
