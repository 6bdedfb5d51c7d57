"""A table's rows among the lines of a sheet or text file: between empty rows, above totals and footnotes."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.files.cells import flags, trimmed
from rai_tracker.data.files.footers import FOOT_ROWS, first_person, footer_rows
from rai_tracker.data.files.table import Batch, ReadHints, joined
from rai_tracker.errors import DataError, counted


def data_rows(
    read: Callable[[list[str]], Iterator[Batch]],
    source: str,
    hints: ReadHints,
    notes: list[str],
) -> Iterator[Batch]:
    """The batches less empty rows, totals and footnotes. `read` takes notes, and is called again to check a total."""
    held: list[Batch] = []
    is_whole = True
    for batch in _filled_rows(read(notes), source, notes):
        if held and len(batch.rows) > FOOT_ROWS:
            yield joined(held)
            held, is_whole = [], False
        held.append(batch)
    if not held:
        return
    last = joined(held)
    foot = footer_rows(last)
    while foot:
        batches = [last] if is_whole else _filled_rows(read([]), source, [])
        person = first_person(foot, (batch.keep(batch.rows < foot[0].row) for batch in batches), hints.answers)
        if person is None:
            break
        notes.append(f"Row {person.row} could be a person, so it is kept. If it is a total or a footnote, remove it.")
        foot = foot[foot.index(person) + 1 :]
    if foot:
        notes.append(f"Skipped the totals or footnotes from row {foot[0].row} on.")
    yield last.keep(last.rows < foot[0].row) if foot else last


def _filled_rows(batches: Iterator[Batch], source: str, notes: list[str]) -> Iterator[Batch]:
    empty = 0
    for batch in batches:
        if _may_hold_other_rows(batch):
            _refuse_repeated_header(batch, source)
            blank = _rows_among(batch, [["", "-"] if len(batch.names) > 1 else [""]] * len(batch.names))
            empty += int(blank.sum())
            batch = batch.keep(~blank)
        yield batch
    if empty:
        notes.append(f"Skipped {counted(empty, 'empty row')}.")


def _may_hold_other_rows(batch: Batch) -> bool:
    """One look at the first column clears nearly every batch, and is quickest where that holds bare ids."""
    for array, name in zip(batch.arrays[:1], batch.names, strict=False):
        if pa.types.is_string(array.type) and pc.ascii_is_alnum(array).true_count == len(array):
            return pc.equal(array, name).true_count > 0
    return bool(_rows_among(batch, [["", "-", name] for name in batch.names[:1]]).any())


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
