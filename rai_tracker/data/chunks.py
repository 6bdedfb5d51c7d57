"""New rows for a frozen encoder, a part at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from rai_tracker.data.columns.conventions import Conventions, is_settled
from rai_tracker.data.columns.summary import People, of_rows
from rai_tracker.data.columns.values import Reading, Values
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.files.cells import find_name
from rai_tracker.data.files.frames import unequal_repeats
from rai_tracker.data.files.sources import Source, as_table, read_batches, read_table, rereadable, source_name
from rai_tracker.data.files.table import Batch, Table, joined, option_columns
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
    people, by_person, summary_notes = _summarised(source, options, encoder) if encoder.summary else (None, {}, [])
    for batch in _rebatched(read_batches(source, options, remarks, encoder.hints), rows):
        table = as_table(batch, name, [])
        table.columns.update(option_columns(table.columns, encoder.layout.options))
        encoder.check_repeats(unequal_repeats(batch.names, batch.arrays.__getitem__), name)
        conventions = Conventions(table, options)
        values = {
            name: of_rows(own, people[done : done + len(table)])
            for name, own in by_person.items()
            if people is not None
        }
        for column in _present(encoder, table) if people is None else ():
            cells = table.columns[encoder.require(column, list(table.columns), name)]
            reading = settled.get(column) or conventions.adapt(encoder.readings[column], cells)
            if column not in settled and is_settled(reading, cells):
                settled[column] = reading
            values[column] = reading.read(cells)
        done += len(table)
        skipped = [note for note in remarks if note.startswith(_ABOUT_ROWS) or "--encoding" in note]
        yield Chunk(batch.original(), values, conventions.notes + summary_notes + skipped)
    if not done:
        raise DataError(f"There are no rows in {name}. Export the table again.")


def _present(encoder: Encoder, table: Table) -> list[str]:
    """The required columns, and the sensitive ones that the table has."""
    return [name for name in encoder.readings if name in encoder.required or find_name(name, table.columns)]


def _summarised(
    source: Source, options: ReadOptions, encoder: Encoder
) -> tuple[np.ndarray, dict[str, Values], list[str]]:
    """Each row's person, the people's values, and notes. A person's rows may lie anywhere, so all are read first."""
    assert encoder.summary is not None
    table = read_table(source, options, encoder.hints)
    table.columns.update(option_columns(table.columns, encoder.layout.options))
    conventions, summary = Conventions(table, options), encoder.summary.keeping(_present(encoder, table))
    names = list(table.columns)
    cells = {
        name: table.columns[encoder.require(name, names, table.source)] for name in (summary.key, *summary.sources)
    }
    read = {name: conventions.adapt(summary.readings[name], cells[name]).read(cells[name]) for name in summary.sources}
    people = People.of(cells[summary.key], summary.nobody)
    notes = [f"Each row has the cluster of its {summary.key}, of which there are {people.count:,}."]
    return (
        people.codes,
        summary.of(people, read),
        conventions.notes + notes + [summary.counted_from] * summary.counts_days,
    )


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
