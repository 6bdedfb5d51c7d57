"""Multiple-choice answers, such as `Yoga;Tennis`, as one yes/no column per option."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from rai_tracker.data.columns.names import is_plainly_sensitive
from rai_tracker.data.columns.roles import NamedColumns
from rai_tracker.data.columns.scales import NON_ANSWERS
from rai_tracker.data.columns.summary import People
from rai_tracker.data.columns.values import NO_ANSWER
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.files.cells import Cells, flags, holds_character
from rai_tracker.data.files.numerals import are_all_numbers
from rai_tracker.data.files.options import Option, option_columns
from rai_tracker.data.files.table import Table
from rai_tracker.data.files.text import find_name, fold, tidy
from rai_tracker.errors import DataError

_SEPARATORS = ";|,"
_MOST_OPTIONS = 40
_SAMPLE = 5_000


def with_options(table: Table) -> Table:
    """With the columns of the options after each question. A sensitive trait keeps its combinations as groups."""
    columns, options = dict[str, Cells](), list[Option]()
    for name, cells in table.columns.items():
        found = [] if table.layout.as_is or is_plainly_sensitive(name) else _options(cells)
        found = [] if any(find_name(option.column, table.columns) for option in found) else found
        columns |= {name: cells} | option_columns({name: cells}, found)
        options += found
    return replace(table, columns=columns, layout=replace(table.layout, options=tuple(options)))


def as_named(table: Table, named: NamedColumns) -> tuple[Table, NamedColumns]:
    """A question that a flag gives another role stays whole. In --feature or --weight, it stands for its options."""
    whole = (*named.sensitive, *named.categorical, *named.ids, *named.outcomes, *named.drop, *named.forbidden)
    options = tuple(option for option in table.layout.options if option.question not in (*whole, named.labels))
    gone = {option.column for option in table.layout.options if option not in options}

    def parts(name: str) -> list[str]:
        return [option.column for option in options if option.question == name] or [name]

    for name in gone.intersection((*named.features, *named.sensitive, *named.outcomes, *named.weights)):
        raise DataError(f"{name!r} is an option of a question that another flag keeps whole. Name only one of them.")
    return _without(table, gone), replace(
        named,
        features=tuple(part for name in named.features for part in parts(name)),
        weights={part: weight for name, weight in named.weights.items() for part in parts(name)},
    )


def without_rare_options(table: Table, people: People) -> Table:
    """In a log, one person's many rows do not make their own words an option."""
    rare = set()
    for option in table.layout.options:
        is_ticked = flags(pc.equal(table.columns[option.column].array, "yes"))
        if np.count_nonzero(people.total(is_ticked)) < FEWEST_ROWS:
            rare.add(option.column)
    return _without(table, rare)


def _without(table: Table, gone: set[str]) -> Table:
    columns = {name: cells for name, cells in table.columns.items() if name not in gone}
    return replace(table, columns=columns, layout=table.layout.keeping(columns))


def _options(cells: Cells) -> list[Option]:
    """The options of a column of ticks, or none. What few people wrote, as under "Other", is no option."""
    if cells.holds_numbers or cells.holds_dates or cells.order or not holds_character(cells.array, _SEPARATORS):
        return []
    texts, counts = cells.texts[:_SAMPLE], cells.counts[:_SAMPLE]
    held = {sign: pc.match_substring(texts, sign).true_count for sign in _SEPARATORS}
    separator = next(sign for sign in _SEPARATORS if 10 * held[sign] > held[","] or sign == ",")
    several = texts.filter(pc.match_substring(texts, separator))
    if are_all_numbers(several):
        return []
    splitter = re.compile(rf"\{separator}(?![^(]*\))")  # Not within brackets, as in "Apps (Zoom, Teams)".
    rows, first, later = Counter[str](), Counter[str](), Counter[str]()
    answers: dict[str, set[int]] = {}
    spellings: dict[str, str] = {}
    for place, (text, count) in enumerate(zip(texts.to_pylist(), counts.tolist(), strict=True)):
        for position, part in enumerate(filter(None, map(tidy, splitter.split(text)))):
            key = fold(spellings.setdefault(fold(part), part))
            rows[key] += count
            (later if position else first)[key] += count
            answers.setdefault(key, set()).add(place)
    covered = sum(count for count in rows.values() if count >= FEWEST_ROWS)
    fewest = max(FEWEST_ROWS, counts.sum() / 100)
    # The halves of "Car, as driver" always come together, and the first stands for the option.
    alike = {frozenset(answers[key]): key for key in reversed(rows) if rows[key] >= fewest and len(answers[key]) > 1}
    common = list(alike.values())
    # In "Paris, TX" each part keeps its place, while an option comes first for some and later for others.
    moves = [min(first[key], later[key]) > 0 for key in rows if rows[key] >= fewest]
    if not 2 <= len(common) <= _MOST_OPTIONS or covered < 0.8 * rows.total() or np.mean(moves) < 1 / 3:
        return []
    gaps = (*NO_ANSWER, *(key for key in map(fold, NON_ANSWERS) if key in rows and key not in common))
    return [Option(cells.name, spellings[key], gaps) for key in sorted(common)]
