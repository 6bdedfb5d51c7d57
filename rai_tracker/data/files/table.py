"""A table's cells under their column names, before anything is known of their meaning."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from rai_tracker.data.files.cells import Cells, declared_order, same_cells, simplified
from rai_tracker.data.files.options import Option
from rai_tracker.data.files.text import fold


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How a table lay in its file. A model keeps this, so that new rows are read as its own were."""

    encoding: str = "cp1252"
    """Where it was not recorded, the one code page that the releases read unasked."""
    header_rows: int = 1
    separator: str | None = None
    quoted: bool = False
    """Every text was in quotes, as R writes it, so a bare NA was a gap."""
    repeated: tuple[str, ...] = ()
    """Headings that stood over several unequal columns."""
    as_is: bool = True
    """No guess is made of what cells mean, as in the releases."""
    options: tuple[Option, ...] = ()

    @property
    def questions(self) -> dict[str, str]:
        """The question that each option's column is made of."""
        return {option.column: option.question for option in self.options}

    def keeping(self, columns: Collection[str]) -> "Layout":
        """With no options but these columns'."""
        return replace(self, options=tuple(option for option in self.options if option.column in columns))


@dataclass(frozen=True, kw_only=True)
class ReadHints:
    """What a model knows of the file to come. It settles doubts, and never overrules what the file shows."""

    layout: Layout = Layout()
    columns: frozenset[str] = frozenset()
    answers: frozenset[str] = frozenset()
    """Words that people had as values. Like `columns`, they are folded."""


NO_HINTS = ReadHints()


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    """What messages call it: the file's name without its folder."""
    columns: dict[str, Cells]
    notes: list[str]
    layout: Layout
    indexes: frozenset[str]
    """Columns that were a DataFrame's index."""
    row_index: pd.Index | None
    """A DataFrame's index, by which a Series finds its rows."""

    def __len__(self) -> int:
        return next((len(cells.array) for cells in self.columns.values()), 0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Batch:
    """Consecutive rows of a file. A column without a heading has the name ""."""

    names: list[str]
    arrays: list[pa.Array]
    rows: np.ndarray
    layout: Layout = field(default_factory=Layout)
    indexes: frozenset[str] = frozenset()
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    schema: pa.Schema | None = None
    """A Parquet file's own. Its arrays, like a frame's, still have the types that they came in."""
    row_index: pd.Index | None = None

    def table(self, source: str, hints: ReadHints, notes: list[str]) -> Table:
        """Each column under a name of its own. One that is there twice with the same values is used once."""
        columns, repeated = dict[str, Cells](), dict[str, None]()
        for heading, name, array in zip(self.names, numbered_repeats(self.names), self.arrays, strict=True):
            if heading not in ("", name) and not same_cells(array, columns[heading].array):
                repeated[heading] = None
                notes.append(
                    f"The header repeats {heading!r} over other values, so the later column is {name!r}. "
                    f"--drop {shlex.quote(name)} leaves it out."
                )
            elif heading not in ("", name) and fold(name) not in hints.columns:
                notes.append(f"The column {heading!r} is there twice with the same values, and is used once.")
                continue
            labels = self.value_labels.get(name)
            columns[name] = Cells(name, simplified(array), source, self.rows, labels, declared_order(array))
        layout = replace(self.layout, repeated=tuple(repeated), as_is=hints.layout.as_is)
        return Table(source, columns, notes, layout, self.indexes, self.row_index)

    def original(self) -> pa.Table:
        """Every column as the source has it."""
        if self.schema is not None:
            return pa.table(self.arrays, schema=self.schema)
        return pa.table([array.fill_null("NA") if self.layout.quoted else array for array in self.arrays], self.names)

    def keep(self, wanted: np.ndarray) -> "Batch":
        if wanted.all():
            return self
        return replace(self, arrays=[array.filter(pa.array(wanted)) for array in self.arrays], rows=self.rows[wanted])


def numbered_repeats(names: list[str]) -> list[str]:
    """Distinct names, as pandas makes them: `Unnamed: 3` for a blank one, and `age.1` for a second `age`."""
    distinct: dict[str, None] = {}
    taken = set(names)
    for place, name in enumerate(names):
        chosen = name = name or f"Unnamed: {place}"
        count = 0
        while chosen in distinct or (count and chosen in taken):
            count += 1
            chosen = f"{name}.{count}"
        distinct[chosen] = None
    return list(distinct)


def joined(batches: list[Batch]) -> Batch:
    """Empties the batches column by column, so that a large table is never held twice."""
    if len(batches) == 1:
        return batches[0]
    arrays = [pa.concat_arrays([batch.arrays.pop(0) for batch in batches]) for _ in batches[0].names]
    return replace(batches[0], arrays=arrays, rows=np.concatenate([batch.rows for batch in batches]))
