"""A table's cells under their column names, before anything is known of their meaning."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from rai_tracker.data.files.cells import Cells
from rai_tracker.data.files.layout import Layout
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    source: str
    """What messages call it: the file's name without its folder."""
    columns: dict[str, Cells]
    notes: list[str] = field(default_factory=list)
    layout: Layout = field(default_factory=Layout)
    indexes: frozenset[str] = frozenset()
    """Columns that were a DataFrame's index."""
    row_index: pd.Index | None = None
    """A DataFrame's index, by which a Series finds its rows."""

    def __len__(self) -> int:
        return next((len(cells.array) for cells in self.columns.values()), 0)


def check_size(source: str, options: ReadOptions, *, rows: int = 0, columns: int = 0, unpacked: int = 0) -> None:
    for size, limit, unit, key in (
        (rows, options.max_rows, "rows", "max_rows"),
        (columns, options.max_columns, "columns", "max_columns"),
        (unpacked / 1e6, options.max_unpacked_mb, "MB when unpacked", "max_unpacked_mb"),
    ):
        if size > limit:
            raise DataError(f"{source} has more than {limit:,} {unit}. Use a part of it, or raise data.{key}.")


@dataclass(frozen=True, kw_only=True, eq=False)
class Batch:
    """Consecutive rows of a file. A column without a heading has the name ""."""

    names: list[str]
    arrays: list[pa.Array]
    rows: np.ndarray
    layout: Layout = field(default_factory=Layout)
    indexes: frozenset[str] = frozenset()
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)

    def keep(self, wanted: np.ndarray) -> "Batch":
        if wanted.all():
            return self
        return replace(self, arrays=[array.filter(pa.array(wanted)) for array in self.arrays], rows=self.rows[wanted])


def joined(batches: list[Batch]) -> Batch:
    """Empties the batches column by column, so that a large table is never held twice."""
    if len(batches) == 1:
        return batches[0]
    arrays = [pa.concat_arrays([batch.arrays.pop(0) for batch in batches]) for _ in batches[0].names]
    return replace(batches[0], arrays=arrays, rows=np.concatenate([batch.rows for batch in batches]))
