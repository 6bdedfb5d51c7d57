"""Reading the table's columns in SQL: numbers, dates, categories and groups."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa
import sqlglot
from sqlglot import exp

from rai_tracker.data.columns.dates import as_numbers, parse_dates
from rai_tracker.data.columns.values import NO_ANSWER, PANDAS_MISSING, Levels, Reading
from rai_tracker.data.encoding.groups import Cut
from rai_tracker.data.files.cells import Cells, cell_text, fold
from rai_tracker.data.files.numerals import parse_numbers
from rai_tracker.prediction.conditions import UNSEEN
from rai_tracker.prediction.sql.spelling import folded, stripped
from rai_tracker.prediction.sql.steps import Steps
from rai_tracker.prediction.sql.syntax import first_of, number, one_of, text

_LARGEST = 1e150


def numbers(steps: Steps, column: str, reading: Reading) -> exp.Expr:
    """A number, a step of a scale, or a date as days since 1970. NULL where it is missing."""
    if reading.order:
        return _scale_steps(steps, column, reading)
    cell, codes = steps.source(column), pa.array(reading.missing, pa.string())
    if reading.kind == "date":
        value = sqlglot.parse_one(steps.dialect.days, read=steps.dialect.name)
        next(value.find_all(exp.Column)).replace(cell)
        coded = as_numbers(parse_dates(codes, reading.date_order))
    else:
        value, coded = exp.cast(cell, "double"), parse_numbers(codes, ".")
        # No two databases test for NaN alike, but in none of them does it lie between two numbers.
        is_present: exp.Expr = value.between(number(-_LARGEST), number(_LARGEST))
        if not steps.dialect.is_typed:
            is_present &= exp.Glob(this=cell, expression=text("*[0-9]*"))
        value = first_of([(is_present, value)], exp.null())
    for code in coded[np.isfinite(coded)]:
        value = exp.Nullif(this=value, expression=number(code))
    return value


def _scale_steps(steps: Steps, column: str, reading: Reading) -> exp.Expr:
    """A word that is not on the scale stops `predict`. A query cannot stop, so there it is a gap."""
    words = list(map(fold, reading.order))
    words += [f"{word}.0" for word in words if word.removeprefix("-").isdigit()]
    value = steps.named(column, folded(steps, column, _text_of(steps, column), words, reading.order))
    places = np.asarray(reading.read(Cells(column, pa.array(words))))
    cases = [(value.eq(text(word)), number(at)) for word, at in zip(words, places, strict=True) if not np.isnan(at)]
    return exp.cast(first_of(cases, exp.null()), "double")


def _text_of(steps: Steps, column: str) -> exp.Expr:
    return exp.Coalesce(this=exp.cast(steps.source(column), "text"), expressions=[text("")])


def category_codes(
    steps: Steps,
    column: str,
    reading: Reading,
    keys: Iterable[str],
    labels: Iterable[str],
    code: Callable[[Levels], np.ndarray],
) -> exp.Expr:
    """What `code` gives each row. Every text that can matter is put to the real reader, and its answer written down."""
    keys = [key for key in keys if key]
    other = int(code(Levels(np.zeros(1, int), (UNSEEN,), (UNSEEN,), np.ones(1, int)))[0])
    spellings = [*keys, *(reading.missing if reading.literal else map(fold, reading.missing))]
    parsed = parse_numbers(pa.array(spellings, pa.string()), ".")
    is_numbers = reading.numeric and bool((np.abs(parsed[: len(keys)]) < 2**53).all())
    if is_numbers:
        texts = ["", *keys]
    else:
        as_decimals = (written(float(value)) for value in parsed[np.isfinite(parsed)] for written in (cell_text, str))
        texts = list(dict.fromkeys([*(PANDAS_MISSING if reading.literal else NO_ANSWER), *spellings, *as_decimals]))
    levels = reading.read(Cells(column, pa.array(texts)))
    assert isinstance(levels, Levels)
    telling = {spelling: int(found) for spelling, found in zip(texts, code(levels), strict=True) if found != other}

    cases: list[tuple[exp.Expr, exp.Expr]] = []
    if is_numbers:
        value = steps.named(column, numbers(steps, column, reading))
        cases = [(value.is_(exp.null()), number(telling.pop("", other)))]
    else:
        value = _text_of(steps, column)
        value = steps.named(
            column, stripped(steps, value) if reading.literal else folded(steps, column, value, telling, labels)
        )
    for found in sorted(set(telling.values())):
        options = (number(float(key)) if is_numbers else text(key) for key, own in telling.items() if own == found)
        cases.append((one_of(value, options), number(found)))
    return steps.named(column, first_of(cases, number(other)))


def group_parts(steps: Steps, cut: Cut, reading: Reading, keys: Sequence[str]) -> exp.Expr:
    """The place of each row's group among these `keys` of one column, or -1."""
    if reading.kind == "category":

        def places(levels: Levels) -> np.ndarray:
            return np.array([keys.index(key) if key in keys else -1 for key in (*levels.keys, "")])[levels.codes]

        return category_codes(steps, cut.column, reading, keys, (), places)
    value = steps.named(cut.column, numbers(steps, cut.column, reading))
    tests: dict[str, exp.Expr] = {"": value.is_(exp.null())}
    if cut.edges:
        bands = cut.levels(np.empty(0, "M8[us]" if reading.kind == "date" else float)).keys
        limits = [value < number(edge) if cut.edge_goes_up else value <= number(edge) for edge in cut.edges]
        tests |= dict(zip(bands, [*limits, exp.true()], strict=True))
    else:
        named = [key for key in keys if key]
        held = as_numbers(np.array(named, "M8[us]" if reading.kind == "date" else float))
        tests |= {key: value.eq(number(own)) for key, own in zip(named, held, strict=True)}
    cases = [(test, number(keys.index(key) if key in keys else -1)) for key, test in tests.items()]
    return steps.named(cut.column, first_of(cases, number(-1)))
