"""New rows for a frozen encoder, a part at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from rai_tracker.data.columns.conventions import Conventions, is_settled
from rai_tracker.data.columns.summary import of_rows
from rai_tracker.data.columns.values import Reading, Values
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.files.cells import Cells
from rai_tracker.data.files.sources import Source, read_batches, rereadable, source_name
from rai_tracker.data.files.table import Batch, joined
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError

_ABOUT_ROWS = ("Skipped", "The header spans", "There is no header")


@dataclass(frozen=True, eq=False)
class Chunk:
    original: pa.Table
    """Every column, with the cells as the user wrote them."""
    values: dict[str, Values]
    """The model's feature columns, and those of its sensitive columns that are present, for the encoder."""
    notes: list[str]
    """The decimal marks and date orders that were chosen, and the lines that were skipped so far."""


def read_chunks(source: Source, options: ReadOptions, encoder: Encoder, rows: int = 100_000) -> Iterator[Chunk]:
    """The first chunk that shows a column's decimal mark or date order settles it for the rest of the file."""
    source = rereadable(source)
    name, summary, table = source_name(source), encoder.summary, None
    settled: dict[str, Reading] = {}
    remarks: list[str] = []
    at_once = options.max_rows + 1 if summary else rows  # A person's rows may lie anywhere in a log.
    for batch in _rebatched(read_batches(source, options, remarks, encoder.hints), at_once):
        table = batch.table(name, encoder.hints, [])
        options.check_size(name, rows=len(table) if summary else 0)
        conventions, inputs = Conventions(table, options), encoder.find(table, encoder.sensitive_columns)
        values, people = encoder.read_cells(inputs, partial(_read, conventions, settled))
        notes = conventions.notes + [note for note in remarks if note.startswith(_ABOUT_ROWS) or "--encoding" in note]
        if summary is None or people is None:
            yield Chunk(batch.original(), values, notes)
            continue
        notes.append(f"Each row has the cluster of its {summary.key}, of which there are {people.count:,}.")
        notes += [summary.counted_from] * summary.counts_days
        for span in (slice(start, start + rows) for start in range(0, len(table), rows)):
            by_row = {column: of_rows(own, people.codes[span]) for column, own in values.items()}
            yield Chunk(_slice(batch, span).original(), by_row, notes)
    if table is None:
        raise DataError(f"There are no rows in {name}. Export the table again.")


def _read(conventions: Conventions, settled: dict[str, Reading], trained: Reading, cells: Cells) -> Values:
    reading = settled.get(cells.name) or conventions.adapt(trained, cells)
    if cells.name not in settled and is_settled(reading, cells):
        settled[cells.name] = reading
    return reading.read(cells)


def _rebatched(batches: Iterator[Batch], size: int) -> Iterator[Batch]:
    held: list[Batch] = []
    count = 0
    for batch in batches:
        while count + len(batch.rows) >= size:
            yield joined([*held, _slice(batch, slice(size - count))])
            batch, held, count = _slice(batch, slice(size - count, None)), [], 0
        held.append(batch)
        count += len(batch.rows)
    if count:
        yield joined(held)


def _slice(batch: Batch, span: slice) -> Batch:
    return replace(batch, arrays=[array[span] for array in batch.arrays], rows=batch.rows[span])
