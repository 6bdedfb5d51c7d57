"""Tables with several rows per person: finding the person's key, and what to keep of each column."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rai_tracker.data.columns.choosing import NOT_SELECTED, Column, uninformative
from rai_tracker.data.columns.dates import as_numbers, day_text
from rai_tracker.data.columns.names import PERSON, joined_words, name_words, names_a_key, names_a_serial
from rai_tracker.data.columns.roles import NamedColumns
from rai_tracker.data.columns.summary import COUNT, OWN_COLUMNS, RECENCY, SPAN, Part, People, Summary
from rai_tracker.data.columns.values import Levels, Reading, Values, is_missing
from rai_tracker.data.disclosure import FEWEST_ROWS, MASKED, OTHER_VALUES
from rai_tracker.data.files.cells import cell_text, fold
from rai_tracker.data.files.table import Table
from rai_tracker.data.settings import Choice
from rai_tracker.errors import DataError

_SURE = r"(unique)?(id|uuid|guid|nbr|key|hash|email)"
_KEY = rf"({_SURE}|no|nr|num|number|code|ref)"
# Each is matched against a heading's words, written together.
_PERSONS_KEY = re.compile(rf"({PERSON}|subj|subject){_KEY}|id({PERSON})|({PERSON})|mrn|usubjid|pidp?")
_WEAKER_KEY = re.compile(r"id|uid|e?mail(address)?")
_THINGS = re.compile(
    r"product|item|sku|stock|article|store|shop|branch|region|country|state|city|county|district|site|school|class"
    r"|hospital|clinic|department|team|company|household|family|order|invoice|transaction|session|category|group|batch"
    r"|row|line|record|event|visit|encounter|ticket|receipt|booking|payment|index"
)
_NOBODY = ("0", "-1", "unknown", "guest", "anonymous", "walk-in", "no email", "999", "9999", "99999", "999999")
_FEWEST_PEOPLE = 10
_MANY_PEOPLE = 30
"""What a doubtful name needs: a `guest_number` may be a count, and a `client` a browser."""
_MOST_VALUES = 100
_EARLIEST_DAY = -25_567.0  # 1900, for a log in which under five people have a date.
_LOOKED_AT = 5000
"""So many people show how a column behaves within a person."""
_YES = ("yes", "true", "1", "y")


@dataclass(frozen=True, eq=False)
class Log:
    """A table in which a person's key repeats."""

    key: str
    people: People
    per: str
    nobody: tuple[str, ...] = ()

    def choice(self, summary: Summary | None) -> Choice:
        reason = f"{self.people.count:,} people have {len(self.people.codes):,} rows"
        if summary and summary.counts_days:
            reason += f"; days count back from {day_text(summary.last_day)}"
        return Choice(self.key, "per", reason, "--per row" if self.per == "person" else "--as-is", (self.per,))


def find_log(
    table: Table, named: NamedColumns, per: str | None, labels: np.ndarray | None, *, may_summarise: bool
) -> Log | None:
    """None where each person has one row, or a few have two by accident."""
    if not (logs := repeating_keys(table, named, any_repeat=per is not None)):
        return None
    keys, key = {log.key: log.people for log in logs}, logs[0].key
    if other := next((name for name in keys if _varies(keys[key], keys[name].codes, 0.1)), None) or next(
        (name for name in keys if keys[name].count < 0.9 * keys[key].count), None
    ):
        first, second = (name for name in table.columns if name in (key, other))
        raise DataError(
            f"{table.source} has several rows per person, and both {first!r} and {second!r} could be the person. "
            "Name the right one with --id, or add --as-is to take each row for a person."
        )
    people = keys[key]
    # Labels that differ within a person are those of the rows.
    by_row = labels is not None and (people.extreme(np.fmin, labels) != people.extreme(np.fmax, labels)).any()
    if by_row and may_summarise and per == "person":
        raise DataError(f"The labels differ between the rows of one {key}. To score them as they are, use --per row.")
    return replace(logs[0], per="row" if by_row or not may_summarise else per or logs[0].per)


def repeating_keys(table: Table, named: NamedColumns, *, any_repeat: bool = False) -> list[Log]:
    """The columns that could be the person, the least repeated first. None if that one hardly repeats."""
    found = []
    for name in _candidates(table, named):
        cells, nobody = table.columns[name], tuple[str, ...]()
        people = People.of(cells)
        is_sure = name in named.ids or re.search(f"({_SURE}|mrn|mail|address)$|^id", joined_words(name))
        if people.count < (_FEWEST_PEOPLE if is_sure else _MANY_PEOPLE):
            continue
        rows = people.total()
        if rows.max() > max(0.05 * rows.sum(), 20 * np.median(rows)):  # A placeholder, or one very busy person.
            busiest = fold(cell_text(cells.array[int(np.argmax(people.codes == rows.argmax()))].as_py()))
            nobody = (busiest,) * (busiest in _NOBODY)  # It is published, so it is one of our own words.
            rows = np.delete(rows, rows.argmax()) if nobody or rows.max() > 0.25 * rows.sum() else rows
        repeated = rows[rows > 1].sum() / rows.sum()
        matters = repeated > 0 and (any_repeat or repeated >= 0.1 or rows.max() >= FEWEST_ROWS)
        log = Log(
            name, People.of(cells, nobody) if nobody else people, "person" if repeated > 0.5 else "row", nobody=nobody
        )
        found.append((repeated, matters, log))
    found.sort(key=lambda entry: entry[0])
    return [log for _, _, log in found] if found and found[0][1] else []


def _candidates(table: Table, named: NamedColumns) -> list[str]:
    """Of the user's ids, or else of the columns whose names say most plainly that they hold people."""
    taken = (*named.sensitive, *named.features, *named.outcomes, *named.categorical)
    free = [name for name, cells in table.columns.items() if name not in taken and not cells.holds_dates]
    plain = [name for name in free if _PERSONS_KEY.fullmatch(joined_words(name))]
    given = [name for name in named.ids if not _names_a_thing(name)]
    # A unique key says what a row is. But a bare `id` may number the orders of a `customer_id`.
    others = [
        name for name in free if name not in plain and (name in given or names_a_key(name)) and not _names_a_thing(name)
    ]
    if unique := [name for name in others if plain and People.of(table.columns[name]).count == len(table)]:
        given = [name for name in given if name not in unique or joined_words(name) != "id"]
        plain = [
            n
            for n in plain
            if n in given or (re.search(f"{_SURE}$", joined_words(n)) and not joined_words(n).startswith("emp"))
        ]
    weaker = [name for name in free if _WEAKER_KEY.fullmatch(joined_words(name))]
    weaker += [name for name in free if joined_words(name) == "subject" and table.columns[name].numbers is not None]
    return [name for name in given if name in plain] or given or plain or ([] if unique else weaker)


def _names_a_thing(name: str) -> bool:
    return any(map(_THINGS.fullmatch, name_words(name)))


def with_rare_values_masked(values: Values, people: People) -> Values:
    """For rows that are taken as they are: a value that many rows but few people hold is known by a number only."""
    if not isinstance(values, Levels):
        return values
    is_rare = (values.sizes >= FEWEST_ROWS) & (people.holders(values) < FEWEST_ROWS)
    keys, labels = (
        tuple(f"{MASKED}{code + 1})" if is_rare[code] else text for code, text in enumerate(texts))
        for texts in (values.keys, values.labels)
    )
    return replace(values, keys=keys, labels=labels)


def _looked_at(people: People, values: np.ndarray) -> pd.DataFrame:
    """For some of the people who have several values: how many, how many distinct ones, and their range."""
    rows = np.flatnonzero((people.codes >= 0) & (people.codes < _LOOKED_AT))
    found = pd.Series(values[rows]).groupby(people.codes[rows]).agg(["count", "nunique", "min", "max"])
    return found[found["count"] > 1]


def _varies(people: People, values: np.ndarray, share: float) -> bool:
    """Whether over this share of the people with several rows have several values. Negative codes are gaps."""
    numbers = np.where(values < 0, np.nan, values) if values.dtype.kind == "i" else values
    return bool((_looked_at(people, numbers)["nunique"] > 1).mean() > share)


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
    if names_a_key(column.name) or names_a_serial(column.name):
        if column.kind == "number" or len(column.cells.texts) > log.people.count / 2:
            return "it looks like an id"
    elif isinstance(values := column.values, Levels):
        if len(values.keys) > log.people.count / 2 and not _varies(log.people, values.codes, 0.1):
            return "it looks like a name"
    elif log.per == "person" and column.kind == "number":
        found = _looked_at(log.people, values)
        if ((found["nunique"] == found["count"]) & (found["max"] - found["min"] + 1 == found["count"])).mean() > 0.9:
            return "it counts a person's rows"
    return None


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
    varying = {c.name for c in used if c.values is not None and _varies(log.people, _plain_values(c.values), 0.1)}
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
            parts.append(_part(column, log.people, varies=column.name in varying))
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


def _part(column: Column, people: People, *, varies: bool) -> Part:
    """A feature that changes within a person is named for what is taken of it."""
    name, values = column.name, column.values
    is_renamed = varies and column.role == "feature"
    assert values is not None
    if isinstance(values, Levels):
        yes = [key for key in values.keys if key in _YES]
        if column.role == "feature" and len(values.keys) == 2 and yes and _varies(people, values.codes, 0):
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
        if column.role == "sensitive" and _varies(log.people, _plain_values(read[column.name]), 0):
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
        return _part(column, people, varies=False).of(people, {column.name: values}, 0.0)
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
