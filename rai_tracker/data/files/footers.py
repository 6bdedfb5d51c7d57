"""Totals and footnotes under a table, and how to tell them from a person whose answer is "Average" or "Total"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.files.cells import as_text, cell_text, fold, tidy, trimmed
from rai_tracker.data.files.headers import NUMBER
from rai_tracker.data.files.numerals import OTHER_MARK, parse_numbers
from rai_tracker.data.files.table import Batch

FOOT_ROWS = 10
_ENOUGH_ROWS = 10  # Fewer say too little of what a column can hold.
_SAMPLE = 1_000
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean|summe|gesamt|total général):?", re.IGNORECASE)
_SURNAMES = ("sum", "mean")
_FOOTNOTE = re.compile(
    r"#\s|\(?\d+ rows?\b|(sources?|notes?|total( rows)?)\s*:|(generated|exported|end of) ", re.IGNORECASE
)
_PROSE = re.compile(r"^[#*(©]|:( |$)|\.$")


@dataclass(frozen=True)
class Line:
    """One of a table's last rows, which its first filled cell makes look like a total or a footnote."""

    row: int
    cells: list[str]
    place: int

    @property
    def label(self) -> str:
        return self.cells[self.place]


def is_footnote(cells: list[str], after_gap: bool) -> bool:
    """A lone remark under the table, by its looks."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return bool(filled) and (bool(_FOOTNOTE.match(filled[0])) or (after_gap and " " in filled[0])) and len(filled) <= 2


def is_cut_short(cells: list[str]) -> bool:
    """Whether a line that is too short for the table may be what is left of a person's row."""
    return (
        any(NUMBER.fullmatch(cell.strip()) for cell in cells[1:])
        and not _FOOTNOTE.match(cells[0].strip())
        and not _PROSE.search(cells[0].strip())
    )


def footer_rows(batch: Batch) -> list[Line]:
    lines: list[Line] = []
    start = max(0, len(batch.rows) - FOOT_ROWS)
    gaps = np.flatnonzero(np.diff(batch.rows[start:]) > 1)
    for at in range(len(batch.rows) - 1, start, -1) if len(batch.arrays) > 1 else ():
        cells = [tidy(cell_text(array[at].as_py())) for array in batch.arrays]
        place = next((place for place, cell in enumerate(cells) if cell), 0)
        once = _TOTAL.fullmatch(cells[place]) and pc.equal(batch.arrays[place], cells[place]).true_count <= 1
        lone = 2 * sum(map(bool, cells)) <= len(cells)
        if not once and not (lone and is_footnote(cells, len(gaps) > 0 and at > start + gaps[-1])):
            break
        lines.insert(0, Line(int(batch.rows[at]), cells, place))
    return lines


def first_person(lines: list[Line], above: Iterable[Batch], answers: frozenset[str]) -> Line | None:
    """The first of the lines that the rows above do not show to be something else."""
    columns = [_Column(pa.array(cells, pa.string())) for cells in zip(*(line.cells for line in lines), strict=True)]
    for batch in above:
        for column, array in zip(columns, batch.arrays, strict=True):
            column.add(array)
    people = (line for at, line in enumerate(lines) if fold(line.label) in answers or not _is_foot(line, at, columns))
    return next(people, None)


class _Column:
    """What the rows above say about one column's cells in the last lines."""

    def __init__(self, cells: pa.Array) -> None:
        self.cells, self.sample = cells, list[str]()
        self.rows = self.blanks = 0
        self.numbers = np.array([parse_numbers(cells, mark) for mark in OTHER_MARK])
        self.sums, self.counts = np.zeros((2, len(OTHER_MARK), 1))
        self.held = np.zeros(len(cells), bool)
        """Whether someone above has the same value."""

    def add(self, array: pa.Array) -> None:
        texts = trimmed(as_text(array))
        filled = texts.filter(pc.not_equal(texts, ""))
        self.rows += len(texts)
        self.blanks += len(texts) - len(filled)
        self.sample += filled[: _SAMPLE - len(self.sample)].to_pylist()
        self.held |= pc.is_in(pc.utf8_lower(self.cells), pc.utf8_lower(pc.unique(filled))).to_numpy(False)
        for index, mark in enumerate(OTHER_MARK):
            if not np.isnan(self.numbers[index]).all():
                values = parse_numbers(filled, mark)
                self.sums[index] += np.nansum(values)
                self.counts[index] += np.count_nonzero(~np.isnan(values))
                self.held |= np.isin(self.numbers[index], values)

    def holds_number(self, at: int) -> bool:
        return not np.isnan(self.numbers[:, at]).all()

    def gives(self, at: int, *, mean: bool) -> bool:
        """Whether the cell is the column's sum or mean, to the digits that it shows."""
        expected = self.sums / np.maximum(self.counts, 1) if mean else self.sums
        shown = [re.search(rf"[{mark}](\d+)", self.cells[at].as_py()) for mark in OTHER_MARK]
        step = np.array([10.0 ** -len(decimals[1]) if decimals else 1.0 for decimals in shown])
        close = np.abs(self.numbers[:, at] - expected[:, 0]) <= step / 2 + 1e-9 * np.abs(expected[:, 0])
        return bool((close & (self.counts[:, 0] > 1)).any())

    @property
    def is_wordless(self) -> bool:
        """Numbers and dates."""
        texts = pa.array(self.sample, pa.string())
        is_number = np.any([~np.isnan(parse_numbers(texts, mark)) for mark in OTHER_MARK], axis=0)
        is_date = pc.match_substring_regex(texts, r"^\d+[-/.]\w+[-/.]\d+").to_numpy(False)
        return bool((is_number | is_date).mean() > 0.9)

    @property
    def is_key(self) -> bool:
        return len(self.sample) >= _ENOUGH_ROWS and len(set(self.sample)) >= 0.9 * len(self.sample)


def _is_foot(line: Line, at: int, columns: list[_Column]) -> bool:
    own = columns[line.place]
    if own.held[at]:
        return False
    others = [(column, cell) for column, cell in zip(columns, line.cells, strict=True) if column is not own]
    numbers = [column for column, _ in others if column.holds_number(at)]
    if not own.sample or _PROSE.search(line.label):
        return True
    if not _TOTAL.fullmatch(line.label):
        longest = max(len(text.split()) for text in own.sample)
        is_longer = own.rows >= _ENOUGH_ROWS and len(line.label.split()) > longest
        return own.is_wordless or (
            not numbers and (is_longer or bool(re.search(r"\d", line.label) and _FOOTNOTE.match(line.label)))
        )
    if any(cell and column.held[at] and not column.holds_number(at) for column, cell in others):
        return False  # It has a sex, or a town.
    if own.is_wordless or (own.is_key and fold(line.label) not in _SURNAMES):
        return True
    if own.rows < _ENOUGH_ROWS:
        return bool(numbers) and all(column.gives(at, mean=False) and not column.held[at] for column in numbers)
    # Whoever is exactly average has the values of others; a computed figure is nobody's.
    new = [column for column in numbers if not column.held[at]]
    if any(column.gives(at, mean=False) for column in new):
        return True
    return bool(new) and all(column.gives(at, mean=True) for column in numbers)
