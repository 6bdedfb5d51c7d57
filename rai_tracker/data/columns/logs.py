"""Tables with several rows per person: which column is the person, and what too few people have."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rai_tracker.data.columns.dates import day_text
from rai_tracker.data.columns.names import PERSON, joined_words, name_words, names_a_key
from rai_tracker.data.columns.roles import NamedColumns
from rai_tracker.data.columns.summary import People, Summary
from rai_tracker.data.columns.values import Levels, Values
from rai_tracker.data.disclosure import FEWEST_ROWS, MASKED
from rai_tracker.data.files.cells import cell_text
from rai_tracker.data.files.table import Table
from rai_tracker.data.files.text import fold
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
_LOOKED_AT = 5000
"""So many people show how a column behaves within a person."""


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
    if other := next((name for name in keys if varies(keys[key], keys[name].codes, 0.1)), None) or next(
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
        log = Log(name, People.of(cells, nobody) if nobody else people, "person" if repeated > 0.5 else "row", nobody)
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
        plain = [name for name in plain if name in given or re.fullmatch(f"(?!emp).*{_SURE}", joined_words(name))]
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


def looked_at(people: People, values: np.ndarray) -> pd.DataFrame:
    """For some of the people who have several values: how many, how many distinct ones, and their range."""
    rows = np.flatnonzero((people.codes >= 0) & (people.codes < _LOOKED_AT))
    found = pd.Series(values[rows]).groupby(people.codes[rows]).agg(["count", "nunique", "min", "max"])
    return found[found["count"] > 1]


def varies(people: People, values: np.ndarray, share: float) -> bool:
    """Whether over this share of the people with several rows have several values. Negative codes are gaps."""
    numbers = np.where(values < 0, np.nan, values) if values.dtype.kind == "i" else values
    return bool((looked_at(people, numbers)["nunique"] > 1).mean() > share)
