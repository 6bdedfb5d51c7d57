"""New rows for a frozen encoder, a part at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from rai_tracker.data.columns.conventions import Conventions, is_settled
from rai_tracker.data.columns.values import Reading, Values
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.files.cells import find_name
from rai_tracker.data.files.frames import unequal_repeats
from rai_tracker.data.files.sources import Source, as_table, read_batches, rereadable, source_name
from rai_tracker.data.files.table import Batch, joined, option_columns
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
    name, done = source_name(source), 0
    settled: dict[str, Reading] = {}
    remarks: list[str] = []
    for batch in _rebatched(read_batches(source, options, remarks, encoder.hints), rows):
        table = as_table(batch, name, [])
        table.columns.update(option_columns(table.columns, encoder.layout.options))
        encoder.check_repeats(unequal_repeats(batch.names, batch.arrays.__getitem__), name)
        conventions = Conventions(table, options)
        values = {}
        wanted = [
            column for column in encoder.readings if find_name(column, table.columns) or column in encoder.features
        ]
        for column in wanted:
            cells = table.columns[encoder.require(column, list(table.columns), name)]
            reading = settled.get(column) or conventions.adapt(encoder.readings[column], cells)
            if column not in settled and is_settled(reading, cells):
                settled[column] = reading
            values[column] = reading.read(cells)
        done += len(table)
        skipped = [note for note in remarks if note.startswith(_ABOUT_ROWS) or "--encoding" in note]
        yield Chunk(batch.original(), values, conventions.notes + skipped)
    if not done:
        raise DataError(f"There are no rows in {name}. Export the table again.")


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
