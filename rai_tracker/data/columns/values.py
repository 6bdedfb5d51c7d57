"""How one column's cells become values: the same code when fitting and when assigning new rows."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.columns.dates import may_need_order, parse_dates, proven_order, serial_dates
from rai_tracker.data.columns.durations import Clock, parse_durations
from rai_tracker.data.files.cells import Cells, cell_text, flags, recoded
from rai_tracker.data.files.numerals import OTHER_MARK, parse_both_ways, parse_numbers
from rai_tracker.data.files.text import fold, tidy

_LARGEST = 1e150  # Beyond this, squared distances overflow.
NO_ANSWER = ("", "?", "nan", "null", "<na>", "#n/a", "\\n")
NO_NUMBER = (
    *NO_ANSWER,
    *("na", "n/a", "n.a.", "n.a", "none", "nil", "nat", "-nan", "missing", "(missing)", "(null)", "(blank)"),
    *("-", "--", "–", "—", ".", "..", "#na", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
)
# pandas' default list, spelled out so that a new pandas cannot move the thesis's scores.
PANDAS_MISSING = (
    *("", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
    *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
)


@dataclass(frozen=True, eq=False)
class Levels:
    """A category column. `keys` are sorted and free of spelling; `labels` are their commonest spellings."""

    codes: np.ndarray
    keys: tuple[str, ...]
    labels: tuple[str, ...]
    sizes: np.ndarray
    merged: bool = False
    """Whether a level was spelled in several ways."""


Values = np.ndarray | Levels
"""float64 with NaN, datetime64 with NaT, or levels with the code -1 where missing."""


def is_missing(values: Values) -> np.ndarray:
    return values.codes < 0 if isinstance(values, Levels) else np.isnan(values)


def count_missing(values: Values) -> int:
    if isinstance(values, Levels):
        return len(values.codes) - int(values.sizes.sum())
    return int(np.count_nonzero(np.isnan(values)))


@dataclass(frozen=True, kw_only=True)
class Reading:
    kind: Literal["number", "category", "date"]
    decimal: str = "."
    date_order: str | None = None
    """None if no date has shown the order of day and month, as ISO dates never do."""
    numeric: bool = False
    """A category made of numbers, in which `1` and `1.0` are one value."""
    literal: bool = False
    """The thesis's reading: spellings stay apart, and pandas' words are the missing ones."""
    missing: tuple[str, ...] = ()
    """The user's codes for "no answer"."""
    order: tuple[str, ...] = ()
    """The words of a scale, which are read as the numbers 1, 2, 3 and so on."""
    clock: Clock | None = None
    """A number that is written as a duration or a time of day, and read as seconds."""
    serial: bool = False
    """A date that may come as a spreadsheet's number."""
    synonyms: tuple[tuple[str, str], ...] = ()
    """A category's folded spellings, each with the word that it is read as."""
    periods: bool = False
    """A category whose words may end in a period, which is no part of them."""

    @property
    def holds_no_words(self) -> bool:
        return self.kind != "category" and not self.order and not self.missing

    def answered(self, cells: Cells) -> Cells:
        """The cells as this reading sees them: codes for "no answer" blank, and a labelled code as its word."""
        cells = without_codes(cells, self.missing)
        return cells.worded() if self.order or (self.kind == "category" and not self.numeric) else cells

    def read(self, cells: Cells) -> Values:
        cells = self.answered(cells)
        if self.order:
            return self._steps(cells)
        if self.kind == "category":
            return self._levels(cells)
        if self.clock and not cells.holds_numbers:
            return self._by_row(cells, parse_durations(cells.texts, self.clock), f"a time as {self.clock}")
        return self._numbers(cells) if self.kind == "number" else self._dates(cells)

    def absent(self, texts: pa.Array) -> np.ndarray:
        """Which texts stand for a missing value."""
        if self.literal and self.kind == "category":
            return flags(pc.is_in(texts, pa.array(PANDAS_MISSING)))
        markers = NO_ANSWER if self.kind == "category" and not self.numeric else NO_NUMBER
        return flags(pc.is_in(pc.ascii_lower(texts), pa.array(markers)))

    def _numbers(self, cells: Cells) -> np.ndarray:
        if (cells.holds_numbers or self.decimal == ".") and cells.numbers is not None:
            values = cells.numbers
        else:
            values = self._by_row(cells, self._distinct_numbers(cells), "a number")
        if (infinite := (values > _LARGEST) | (values < -_LARGEST)).any():
            cells.refuse(
                np.bincount(cells.codes, infinite) > 0,
                "which is infinite or too large to measure distances with. "
                "Correct or empty that cell, or leave the column out with --drop.",
            )
        return values

    def _by_row(self, cells: Cells, distinct: np.ndarray, expected: str, advice: str = "") -> np.ndarray:
        """From the values of the distinct cells, each of which must have one or be missing."""
        stray = np.isnan(distinct) & ~self.absent(cells.texts)
        cells.refuse(stray, f"where {expected} is expected. Correct or empty that cell{advice}.")
        return distinct[cells.codes]

    def steps(self, texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """Each text's step on the scale or NaN, and which of them are no step and yet not missing."""
        step = {_comparable(word): place for place, word in enumerate(self.order, 1)}
        values = np.array([step.get(_comparable(text), np.nan) for text in texts.to_pylist()], float)
        return values, np.isnan(values) & ~self.absent(texts)

    def _steps(self, cells: Cells) -> np.ndarray:
        values, stray = self.steps(cells.texts)
        flag = words_flag("--missing", cells.name, cells.texts.filter(stray)[:1].to_pylist())
        cells.refuse(
            stray,
            f"which is not on its --ordered scale ({', '.join(self.order)}). "
            f"Correct that cell, or if it is no answer, add {flag}.",
        )
        return values[cells.codes]

    def _distinct_numbers(self, cells: Cells) -> np.ndarray:
        present = ~self.absent(cells.texts)
        values = parse_numbers(cells.texts, "." if cells.holds_numbers else self.decimal)
        if np.isnan(values[present]).any():  # New rows may come in the other convention, if all of them do.
            other = parse_numbers(cells.texts, OTHER_MARK[self.decimal])
            if not np.isnan(other[present]).any():
                return other
        return values

    def _dates(self, cells: Cells) -> np.ndarray:
        if cells.holds_dates:
            return cells.array.to_numpy(zero_copy_only=False)
        order = self.date_order or _own_order(cells)
        values = parse_dates(cells.texts, order)
        if self.serial:
            values = np.where(np.isnat(values), serial_dates(self._distinct_numbers(cells)), values)
        return self._by_row(cells, values, f"a date in the order {order or 'dmy'}", ", or state --date-order")

    def _levels(self, cells: Cells) -> Levels:
        spellings = cells.texts.to_pylist() if self.literal else list(map(tidy, cells.texts.to_pylist()))
        if self.periods:
            spellings = [spelling.removesuffix(".") or spelling for spelling in spellings]
        if words := dict(self.synonyms):
            spellings = [words.get(fold(spelling), spelling) for spelling in spellings]
        keys = list(spellings) if self.literal else list(map(fold, spellings))
        rank = {}
        if self.numeric:
            numbers = self._distinct_numbers(cells)
            for index in np.flatnonzero(np.isfinite(numbers)):
                # Digits alone stay exact past 2**53, and keep their leading zeros when shown.
                digits = spellings[index].isascii() and spellings[index].isdigit()
                keys[index] = (spellings[index].lstrip("0") or "0") if digits else cell_text(numbers[index])
                spellings[index] = spellings[index] if digits else keys[index]
                rank[keys[index]] = numbers[index]
        absent, rows = self.absent(cells.texts).tolist(), Counter[tuple[str, str]]()
        for key, spelling, count, gone in zip(keys, spellings, cells.counts.tolist(), absent, strict=True):
            if not gone:
                rows[key, spelling] += count
        # A key keeps the last of its spellings: the commonest, and of those the first in the alphabet.
        labels = dict(sorted(sorted(rows, reverse=True), key=rows.__getitem__))
        ordered = sorted(labels, key=lambda key: (rank.get(key, np.inf), key)) if rank else sorted(labels)
        position = {key: code for code, key in enumerate(ordered)}
        lookup = [-1 if gone else position[key] for key, gone in zip(keys, absent, strict=True)]
        return Levels(
            codes=recoded(lookup, cells.codes),
            keys=tuple(ordered),
            labels=tuple(map(labels.__getitem__, ordered)),
            sizes=np.bincount(np.array(lookup, np.intp) + 1, cells.counts, len(ordered) + 1)[1:].astype(np.int64),
            merged=len(rows) > len(labels),
        )


def without_codes(cells: Cells, codes: Sequence[str]) -> Cells:
    """Blank where a cell, or its value label, is one of the codes in any spelling: 999 is also 999.0 and 999,00."""
    if not codes:
        return cells
    numbers = parse_numbers(pa.array(codes, pa.string()), ".")
    if cells.numbers is not None and not cells.value_labels:
        coded = np.isin(cells.numbers, numbers)
    else:
        folded, labels = set(map(fold, codes)), cells.value_labels or {}
        coded = np.array(
            [not folded.isdisjoint((fold(text), fold(labels.get(text, text)))) for text in cells.texts.to_pylist()],
            bool,
        )
        point, comma = parse_both_ways(cells.texts)
        coded = (coded | np.isin(np.where(np.isnan(point), comma, point), numbers))[cells.codes]
    if not coded.any():
        return cells
    blank = pa.scalar(None if cells.holds_numbers or cells.holds_dates else "", cells.array.type)
    return replace(cells, array=pc.if_else(pa.array(coded), blank, cells.array))


def words_flag(flag: str, column: str, words: Sequence[str]) -> str:
    """`--ordered` or `--missing` with its value, ready to paste."""
    quoted = ['"' + word.replace('"', '""') + '"' if re.search('[,"]', word) else word for word in words]
    return f"{flag} {shlex.quote(column + '=' + ','.join(quoted))}"


def _comparable(word: str) -> str:
    """A step such as 2 may come as 2.0 in a file that pandas saved."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", fold(word))


def _own_order(cells: Cells) -> str | None:
    """The order of day and month that the cells prove, or None if it makes no difference."""
    if not may_need_order(cells.texts):
        return None
    if order := proven_order(cells.texts):
        return order
    day_first = parse_dates(cells.texts, "dmy")
    cells.refuse(
        ~np.isnat(day_first) & (day_first != parse_dates(cells.texts, "mdy")),
        "a date that is ambiguous: the day or the month may come first. "
        "Write it as year-month-day, or state the order with --date-order dmy or --date-order mdy.",
    )
    return None


def to_pandas(values: Values) -> np.ndarray | pd.Categorical:
    if isinstance(values, Levels):
        return pd.Categorical.from_codes(values.codes, pd.Index(values.labels, dtype="str"), validate=False)
    return values
