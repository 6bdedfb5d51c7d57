"""The people among the lines of a sheet or text file. A total is told from someone whose answer is "Total"."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.files.cells import Cells, cell_text, flags, holds_character, trimmed
from rai_tracker.data.files.headers import NUMBER
from rai_tracker.data.files.numerals import OTHER_MARK, parse_both_ways, parse_numbers
from rai_tracker.data.files.table import Batch, ReadHints, joined
from rai_tracker.data.files.text import fold, tidy
from rai_tracker.errors import DataError, counted

_FOOT_ROWS = 10
_ENOUGH_ROWS = 10  # Fewer say too little of what a column can hold.
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean|summe|gesamt|total général):?", re.IGNORECASE)
_SUBTOTAL = re.compile(r"(?:(.*?)[ -]?(?:totals?|ergebnis)|total (.+?)):?")
_SURNAMES = ("sum", "mean")
_FOOTNOTE = re.compile(
    r"#\s|```|\(?\d+ rows?\b|(sources?|notes?|total( rows)?)\s*:|(generated|exported|end of) ", re.IGNORECASE
)
_PROSE = re.compile(r"^[#*(©]|:( |$)|\.$")


def data_rows(
    read: Callable[[list[str]], Iterator[Batch]], source: str, hints: ReadHints, notes: list[str]
) -> Iterator[Batch]:
    """The batches less empty rows, totals and footnotes. `read` takes notes, and is called again to check a total."""
    held: list[Batch] = []
    is_whole = True
    for batch in _filled_rows(read(notes), source, hints, notes):
        if held and len(batch.rows) > _FOOT_ROWS:
            yield joined(held)
            held, is_whole = [], False
        held.append(batch)
    if not held:
        return
    last = joined(held)
    if foot := _last_lines(last):
        whole = last if is_whole else joined(list(_filled_rows(read([]), source, hints, [])))
        for line in list(foot):
            if fold(line.label) in hints.answers or not _is_nobody(line, whole.keep(whole.rows < foot[0].row)):
                notes.append(f"Row {line.row} could be a person, so it is kept. If it is a total or a note, remove it.")
                foot = foot[foot.index(line) + 1 :]
    if foot:
        notes.append(f"Skipped the totals or footnotes from row {foot[0].row} on.")
    yield last.keep(last.rows < foot[0].row) if foot else last


def is_footnote(cells: list[str], after_gap: bool) -> bool:
    """A lone remark under the table, by its looks."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return bool(filled) and (bool(_FOOTNOTE.match(filled[0])) or (after_gap and " " in filled[0])) and len(filled) <= 2


def is_cut_short(cells: list[str]) -> bool:
    """Whether a line that is too short for the table may be what is left of a person's row."""
    is_remark = _FOOTNOTE.match(cells[0].strip()) or _PROSE.search(cells[0].strip())
    return not is_remark and any(NUMBER.fullmatch(cell.strip()) for cell in cells[1:])


def _filled_rows(batches: Iterator[Batch], source: str, hints: ReadHints, notes: list[str]) -> Iterator[Batch]:
    empty, subtotals = 0, list[int]()
    for batch in batches:
        if sum(map(bool, batch.names)) > 1 and (again := _rows_among(batch, [[name] for name in batch.names])).any():
            raise DataError(
                f"In {source}, row {batch.rows[again][0]} repeats the header, as when files are joined. Remove it."
            )
        blank = _rows_among(batch, [["", "-"] if len(batch.names) > 1 else [""]] * len(batch.names))
        empty += int(blank.sum())
        batch = batch.keep(~blank)
        is_subtotal = _subtotals(batch, hints)
        subtotals += batch.rows[is_subtotal].tolist()
        yield batch.keep(~is_subtotal)
    if subtotals:
        notes.append(f"Skipped {counted(len(subtotals), 'row')} of subtotals, the first in row {subtotals[0]}.")
    if empty:
        notes.append(f"Skipped {counted(empty, 'empty row')}.")


def _rows_among(batch: Batch, allowed: list[list[str]]) -> np.ndarray:
    """The rows in which each cell is one of those allowed for its column."""
    same = np.ones(len(batch.rows), bool)
    for array, cells in zip(batch.arrays, allowed, strict=True):
        if pa.types.is_string(array.type):
            same &= flags(pc.is_in(trimmed(array), pa.array(cells)))
        else:
            same &= flags(array.is_null()) & ("" in cells)
        if not same.any():
            break
    return same


def _subtotals(batch: Batch, hints: ReadHints) -> np.ndarray:
    """Rows such as "North Total", where most of them add up the rows above or name a group and hold no other word."""
    labelled, names_a_group = np.zeros((2, len(batch.rows)), bool)
    columns = [Cells("", array) for array in batch.arrays]
    for column in columns:
        if not pa.types.is_string(column.array.type) or not holds_character(column.array, ("otal", "OTAL", "rgebnis")):
            continue
        texts = list(map(fold, column.texts.to_pylist()))
        labels = [None if text in hints.answers else _SUBTOTAL.fullmatch(text) for text in texts]
        once = {text for text, count in zip(texts, column.counts, strict=True) if count == 1}
        groups = {"sub", *texts} - {""}
        named = [bool(one and (one[1] or one[2]) in groups and (one[0] in once or one[1] == "sub")) for one in labels]
        labelled |= np.array([bool(label) for label in labels], bool)[column.codes]
        names_a_group |= np.array(named, bool)[column.codes]
    places = np.flatnonzero(labelled)
    if len(places) < 2 and not names_a_group.any():  # A single total is judged with the table's last lines.
        return np.zeros_like(labelled)
    starts = np.r_[0, places[:-1] + 1]
    adds_up, words = np.zeros(len(places), bool), np.zeros(len(places), int)
    for column in columns:
        readings = parse_both_ways(column.texts)[:, column.codes]
        sums = np.nancumsum(np.c_[np.zeros(len(readings)), readings], axis=1)
        figures = readings[:, places]
        is_sum = np.isclose(figures, sums[:, places] - sums[:, starts], rtol=1e-4) & (figures != 0)
        adds_up |= is_sum.any(axis=0) & (places - starts > 1)
        words += np.isnan(figures).all(axis=0) & flags(pc.not_equal(column.texts, ""))[column.codes[places]]
    is_proven = adds_up | (names_a_group[places] & (words == 1))
    # A grand total follows a subtotal, and so has no rows of its own to add up.
    if 2 * is_proven.sum() <= (is_proven | (places > starts)).sum():
        return np.zeros_like(labelled)
    labelled[places] = is_proven | (words == 1)
    return labelled


@dataclass(frozen=True)
class _Line:
    """One of a table's last rows, which its first filled cell makes look like a total or a footnote."""

    row: int
    cells: list[str]
    place: int

    @property
    def label(self) -> str:
        return self.cells[self.place]


def _last_lines(batch: Batch) -> list[_Line]:
    lines: list[_Line] = []
    start = max(0, len(batch.rows) - _FOOT_ROWS)
    gaps = np.flatnonzero(np.diff(batch.rows[start:]) > 1)
    for at in range(len(batch.rows) - 1, start, -1) if len(batch.arrays) > 1 else ():
        cells = [tidy(cell_text(array[at].as_py())) for array in batch.arrays]
        place = next((place for place, cell in enumerate(cells) if cell), 0)
        once = _TOTAL.fullmatch(cells[place]) and pc.equal(batch.arrays[place], cells[place]).true_count <= 1
        lone = 2 * sum(map(bool, cells)) <= len(cells)
        if not once and not (lone and is_footnote(cells, len(gaps) > 0 and at > start + gaps[-1])):
            break
        lines.insert(0, _Line(int(batch.rows[at]), cells, place))
    return lines


def _is_nobody(line: _Line, above: Batch) -> bool:
    """Whether the rows above show that the line is no person."""
    own = Cells("", above.arrays[line.place])
    words = [text for text in own.texts.to_pylist() if text]
    if _has_text(own, line.label):
        return False
    if not words or _PROSE.search(line.label):
        return True
    others = [
        (Cells("", array), cell)
        for place, (array, cell) in enumerate(zip(above.arrays, line.cells, strict=True))
        if cell and place != line.place
    ]
    figures = [(column, cell) for column, cell in others if _are_numbers([cell])[0]]
    is_date = flags(pc.match_substring_regex(pa.array(words), r"^\d+[-/.]\w+[-/.]\d+"))
    is_wordless, is_long = (_are_numbers(words) | is_date).mean() > 0.9, len(above.rows) >= _ENOUGH_ROWS
    if not _TOTAL.fullmatch(line.label):
        is_longer = is_long and len(line.label.split()) > max(len(text.split()) for text in words)
        is_dated = bool(re.search(r"\d", line.label) and _FOOTNOTE.match(line.label))
        return bool(is_wordless or (not figures and (is_longer or is_dated)))
    if any(_has_text(*other) for other in others if other not in figures):
        return False  # It has a sex, or a town.
    is_key = len(words) >= max(_ENOUGH_ROWS, 0.9 * own.counts[flags(pc.not_equal(own.texts, ""))].sum())
    if is_wordless or (is_key and fold(line.label) not in _SURNAMES):
        return True
    # Whoever is exactly average has the values of others; a computed figure is nobody's.
    is_new, is_sum, is_mean = np.array([_compared(*figure) for figure in figures], bool).reshape(-1, 3).T
    if not is_long:
        return bool(figures and (is_new & is_sum).all())
    return bool((is_new & is_sum).any() or (is_new.any() and is_mean.all()))


def _has_text(column: Cells, text: str) -> bool:
    return pc.equal(pc.utf8_lower(column.texts), text.lower()).true_count > 0


def _are_numbers(texts: list[str]) -> np.ndarray:
    return ~np.isnan(parse_both_ways(texts)).all(axis=0)


def _compared(column: Cells, cell: str) -> tuple[bool, bool, bool]:
    """Whether the figure is new to the column, is its sum and is its mean, to the digits that it shows."""
    is_new, is_sum, is_mean = True, False, False
    for mark in OTHER_MARK:
        values, figure = parse_numbers(column.texts, mark)[column.codes], parse_numbers(pa.array([cell]), mark)[0]
        is_new &= figure not in values
        if np.isfinite(values).sum() > 1:
            half_step = 10.0 ** -len(shown[1]) / 2 if (shown := re.search(rf"[{mark}](\d+)", cell)) else 0.5
            is_sum |= np.isclose(figure, np.nansum(values), rtol=1e-9, atol=half_step)
            is_mean |= np.isclose(figure, np.nanmean(values), rtol=1e-9, atol=half_step)
    return is_new, is_sum, is_mean
