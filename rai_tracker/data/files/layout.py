"""Where the table lies in a sheet or text file: below titles, between empty rows, above totals and footnotes."""

import re
from collections.abc import Iterator
from itertools import compress, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.files.cells import cell_text, flags, tidy, trimmed
from rai_tracker.data.files.table import Batch, joined
from rai_tracker.errors import DataError, counted

HEAD_ROWS = 200
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean|summe|gesamt|total général):?", re.IGNORECASE)
_FOOTNOTE = re.compile(
    r"#\s|\(?\d+ rows?\b|(sources?|notes?|total( rows)?)\s*:|(generated|exported|end of) ", re.IGNORECASE
)
_FOOT_ROWS = 10


def find_header(head: list[list[str]], source: str, notes: list[str]) -> int:
    """The position of the header among a file's first rows."""
    filled = {
        index: cells
        for index, row in enumerate(head)
        if (cells := {place for place, cell in enumerate(row) if cell.strip()})
    }
    if not filled:
        raise DataError(f"{source} is empty. Export the table again.")
    order = list(filled)
    body = [filled[index] for index in order[len(order) // 2 :]]
    used = {place for place in set().union(*body) if 4 * sum(place in cells for cells in body) >= len(body)}
    used = used or set().union(*body)
    named = used - {min(used)} or used  # A saved index has no heading.
    broad = [index for index in order if 2 * len(filled[index] & used) > len(used) or named <= filled[index]]
    header = broad[0] if broad else order[0]
    complete = next((index for index in broad[:10] if named <= filled[index]), header)
    # A title as wide as the table is told from the header by the gap below it.
    below = [index for index in order if index > complete][:2]
    if len(below) == 2 and below[0] > complete + 1 and used <= filled[below[0]]:
        wordy, then = (not any(_data_like(head, index, filled[index])) for index in below)
        complete = below[0] if wordy and not then else complete
    if complete != header and not any(_data_like(head, complete, filled[complete])):
        header = complete
    if len(used) > 1 and _is_data(head, header, filled[header]):
        raise DataError(
            f"Row {header + 1} of {source} looks like data, not like a header. Add a first row with the columns' "
            "names, or state the separator with --separator."
        )
    if header:
        notes.append(f"Skipped {counted(header, 'title or empty row')} above the header.")
    return header


def _data_like(head: list[list[str]], index: int, places: set[int]) -> list[bool]:
    """Per cell: whether it is a number, or comes again in rows that are no copy of this one."""
    row = head[index]
    below = [other for other in head[index + 1 :] if other != row]
    return [
        bool(_NUMBER.fullmatch(row[place].strip())) or any(other[place : place + 1] == [row[place]] for other in below)
        for place in places
    ]


def _is_data(head: list[list[str]], index: int, places: set[int]) -> bool:
    """All cells are like data, or most are and hold both numbers and words. A name or a date need not come again."""
    alike = list(compress((head[index][place] for place in places), _data_like(head, index, places)))
    if len(alike) == len(places):
        return not _counts_up(head[index])
    return 2 * len(alike) > len(places) and len({bool(_NUMBER.fullmatch(cell.strip())) for cell in alike}) == 2


def _counts_up(row: list[str]) -> bool:
    """Headings such as 0, 1, 2 or a run of years."""
    cells = [cell.strip() for cell in row if cell.strip()]
    return all(map(str.isdecimal, cells)) and all(int(right) - int(left) == 1 for left, right in pairwise(cells))


def is_footnote(cells: list[str], after_gap: bool) -> bool:
    """A lone remark under the table. Anything that could be a row cut short is not one."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return bool(filled) and (bool(_FOOTNOTE.match(filled[0])) or (after_gap and " " in filled[0])) and len(filled) <= 2


def data_rows(batches: Iterator[Batch], source: str, notes: list[str]) -> Iterator[Batch]:
    """The batches less empty rows, totals and footnotes."""
    held: list[Batch] = []
    empty = 0
    for batch in batches:
        # One look at the first column clears nearly every batch.
        if _rows_among(batch, [["", "-", name] for name in batch.names[:1]]).any():
            _refuse_repeated_header(batch, source)
            blank = _rows_among(batch, [["", "-"] if len(batch.names) > 1 else [""]] * len(batch.names))
            empty += int(blank.sum())
            batch = batch.keep(~blank)
        if held and len(batch.rows) > _FOOT_ROWS:
            yield joined(held)
            held = []
        held.append(batch)
    if empty:
        notes.append(f"Skipped {counted(empty, 'empty row')}.")
    if held:
        yield _without_foot(joined(held), notes)


def _refuse_repeated_header(batch: Batch, source: str) -> None:
    if sum(map(bool, batch.names)) > 1 and (again := _rows_among(batch, [[name] for name in batch.names])).any():
        raise DataError(
            f"In {source}, row {batch.rows[again][0]} repeats the header, as when files are joined. Remove it."
        )


def _rows_among(batch: Batch, allowed: list[list[str]]) -> np.ndarray:
    """The rows in which each leading cell is one of those allowed for its column."""
    same = np.ones(len(batch.rows), bool)
    for array, cells in zip(batch.arrays, allowed, strict=False):
        if pa.types.is_string(array.type):
            same &= flags(pc.is_in(trimmed(array), pa.array(cells)))
        else:
            same &= flags(array.is_null()) & ("" in cells)
        if not same.any():
            break
    return same


def _without_foot(batch: Batch, notes: list[str]) -> Batch:
    end = count = len(batch.rows)
    start = max(0, count - _FOOT_ROWS)
    gaps = np.flatnonzero(np.diff(batch.rows[start:]) > 1)
    while end > start + 1 and len(batch.arrays) > 1:
        cells = [tidy(cell_text(array[end - 1].as_py())) for array in batch.arrays]
        place = next((place for place, cell in enumerate(cells) if cell), 0)
        once = _TOTAL.fullmatch(cells[place]) and pc.equal(batch.arrays[place], cells[place]).true_count <= 1
        lone = 2 * sum(map(bool, cells)) <= len(cells)
        if not once and not (lone and is_footnote(cells, len(gaps) > 0 and end - 1 > start + gaps[-1])):
            break
        end -= 1
    if end < count:
        notes.append(f"Skipped the totals or footnotes from row {batch.rows[end]} on.")
    return batch.keep(np.arange(count) < end)
