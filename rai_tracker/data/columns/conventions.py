"""Which decimal mark and date order a column uses, where its own cells could be read either way."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from rai_tracker.data.columns.answers import Answers
from rai_tracker.data.columns.dates import CENTURY_TURN, DATE_ORDERS, has_short_years, may_need_order, proven_order
from rai_tracker.data.columns.values import Reading, without_codes
from rai_tracker.data.files.cells import Cells, holds_character
from rai_tracker.data.files.numerals import OTHER_MARK, parse_numbers, proven_mark
from rai_tracker.data.files.table import Table
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import ConfigError

_EVIDENCE_CELLS = 1_000
_DECIMAL_POINT = r"\.(\d\d?|\d{4,})$|^-?0\."  # A point that cannot separate thousands.


@dataclass
class Conventions:
    """The user's option decides, then the column's own cells, then the other columns. Nothing is a coin toss."""

    table: Table
    options: ReadOptions
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.options.decimal not in (None, *OTHER_MARK):
            raise ConfigError(f"--decimal must be '.' or ',', not {self.options.decimal!r}.")
        if self.options.date_order not in (None, *DATE_ORDERS):
            raise ConfigError(f"--date-order must be 'dmy' or 'mdy', not {self.options.date_order!r}.")
        self.answers = Answers(self.options, self.table)

    def is_plain(self, cells: Cells) -> bool:
        """Whether `cells.numbers` is the only way to read the column, so that its marks need no study."""
        if cells.holds_numbers:
            return True
        if self.options.decimal == "," or cells.numbers is None or np.isnan(cells.numbers).all():
            return False
        if not holds_character(cells.array, "."):
            return True
        return pc.match_substring_regex(cells.array[:_EVIDENCE_CELLS], _DECIMAL_POINT).true_count > 0

    def numbers(self, cells: Cells, trained: str | None = None) -> tuple[str, np.ndarray]:
        """The column's decimal mark, and the value (or NaN) of each distinct cell."""
        point = parse_numbers(cells.texts, ".")
        if not holds_character(cells.texts, ".,"):
            return self.options.decimal or trained or ".", point
        has_comma = pc.match_substring(cells.texts, ",").true_count > 0
        if not has_comma and not pc.match_substring_regex(cells.texts, r"\.\d{3}(\D|$)").true_count:
            has_point = pc.match_substring(cells.texts, ".").true_count > 0
            return "." if has_point else self.options.decimal or trained or ".", point
        read = {".": point, ",": parse_numbers(cells.texts, ",")}
        rows = {mark: cells.counts[~np.isnan(values)].sum() for mark, values in read.items()}
        differ = np.abs(read["."] - read[","]) > 0
        mark: str = "."
        if self.options.decimal:
            mark = self.options.decimal
            if not has_comma and rows["."] > rows[","]:  # Such as a sheet's true numbers beside text with commas.
                mark = "."
        elif rows["."] != rows[","] or not differ.any():
            mark = "," if rows[","] > rows["."] else "."
        elif 2 * rows["."] < cells.counts[~Reading(kind="number").absent(cells.texts)].sum():
            mark = "."  # Mostly words, so the mark does not matter.
        # A point in training is no evidence: it is also what a column of whole numbers gets.
        elif settled := self._usual_mark("," if has_comma else ".") or ("," if trained == "," else None):
            mark = settled
            if has_comma or mark == ",":
                role = "marks decimals" if has_comma and mark == "," else "separates thousands"
                sign = "comma" if has_comma else "point"
                self.notes.append(f"In {cells.name!r} the {sign} {role}; --decimal changes that.")
        else:
            either = " or ".join(f"{values[differ.argmax()]:g}" for values in read.values())
            cells.refuse(differ, f"which may be {either}. As that is ambiguous, add --decimal . or --decimal ,")
        return mark, read[mark]

    def date_order(self, cells: Cells, trained: str | None = None) -> str | None:
        """The column's order of day and month. With None, a `Reading` refuses any date that depends on it."""
        if has_short_years(cells.texts):
            span = f"{1900 + CENTURY_TURN} to {1999 + CENTURY_TURN}"
            self.notes.append(f"Two-digit years in {cells.name!r} are read as {span}.")
        if self.options.date_order or not may_need_order(cells.texts):
            return self.options.date_order or trained
        order = proven_order(cells.texts) or self._usual_order or trained
        if order:
            self.notes.append(f"Dates in {cells.name!r} have the {'day' if order == 'dmy' else 'month'} first.")
        return order

    def adapt(self, reading: Reading, cells: Cells) -> Reading:
        """A trained reading for this table, which may have been saved under other conventions."""
        reading = self.answers.added_to(reading, cells)
        cells = reading.answered(cells)
        if cells.holds_numbers or cells.holds_dates or reading.order or reading.clock:
            return reading
        if reading.kind == "number" and reading.decimal == "." and self.is_plain(cells):
            return reading
        if reading.kind == "date":
            reading = replace(reading, date_order=self.date_order(cells, reading.date_order))
        if reading.kind == "number" or reading.numeric or reading.serial:
            return replace(reading, decimal=self.numbers(cells, reading.decimal)[0])
        return reading

    def _usual_mark(self, sign: str) -> str | None:
        """The decimal mark of a column of cells like 1.234 or 1,234, by the rest of the table."""
        proven, separator = self._proven_marks, self.table.layout.separator
        if proven == {sign}:
            return sign
        if proven == {OTHER_MARK[sign]}:
            # One column of lists such as "1,2" must not turn a program's 1.234 into a thousand.
            return None if sign == "." and separator in (",", None) else OTHER_MARK[sign]
        if sign == ".":
            return None if separator == ";" else "."
        return "." if separator == "," and not proven else None

    @cached_property
    def _written(self) -> list[Cells]:
        written = [cells for cells in self.table.columns.values() if not (cells.holds_numbers or cells.holds_dates)]
        return [without_codes(cells, self.answers.missing(cells.name)) for cells in written]

    @cached_property
    def _proven_marks(self) -> set[str]:
        return {mark for cells in self._written if (mark := proven_mark(cells.texts[:_EVIDENCE_CELLS]))}

    @cached_property
    def _usual_order(self) -> str | None:
        proven = {order for cells in self._written if (order := proven_order(cells.texts[:_EVIDENCE_CELLS]))}
        return proven.pop() if len(proven) == 1 else None


def is_settled(reading: Reading, cells: Cells) -> bool:
    """Whether a reading that was adapted to these cells also holds for the rest of their column."""
    if cells.holds_numbers or cells.holds_dates:
        return False  # Later cells of a sheet may be text.
    if reading.kind == "date":
        return reading.date_order is not None
    if reading.kind == "number" or reading.numeric:
        return pc.match_substring_regex(cells.array[:_EVIDENCE_CELLS], r"\d[.,]\d").true_count > 0
    return True
