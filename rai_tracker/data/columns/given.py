"""Values that come apart from the table, matched to its rows: sensitive attributes as fairlearn takes them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rai_tracker.data.files.cells import Cells, cell_text, same_cells, to_arrow
from rai_tracker.data.files.frames import as_frame
from rai_tracker.data.files.table import Table
from rai_tracker.data.files.text import find_name, tidy
from rai_tracker.errors import DataError

_FEWEST_VALUES = 10


def holds_values(given: Any) -> bool:
    """Names are few and differ from each other; people are many and share their groups."""
    if isinstance(given, Mapping) or hasattr(given, "columns") or len(getattr(given, "shape", ())) > 1:
        return True
    if isinstance(given, str | pd.Index) or not hasattr(given, "__len__") or len(given) < _FEWEST_VALUES:
        return False
    texts = list(map(str, given))
    return len(set(texts)) < len(texts) or not all(isinstance(value, str) for value in given)


def sensitive_columns(given: Any, table: Table) -> tuple[list[str], dict[str, pa.Array]]:
    """The names to audit, and those of the columns that the table lacks. One that it has is only named."""
    if isinstance(given, pd.Series | pd.DataFrame) and (positions := by_index(given, table, "sensitive=")) is not None:
        given = given.take(positions)
    names = []
    added: dict[str, pa.Array] = {}
    for own, column in _columns(given):
        if len(column) != len(table):
            raise DataError(
                f"sensitive= has {len(column):,} values, but {table.source} has {len(table):,} rows. "
                "Give one value for each row, or the names of columns."
            )
        array = to_arrow(column)
        namesake = own and find_name(own, table.columns)
        candidates = [namesake] if namesake else [] if own else list(table.columns)
        name = next((name for name in candidates if _is_same(table.columns[name].array, array)), None)
        if name is None:
            name = own or "sensitive"
            while find_name(name, [*table.columns, *added]):
                name += " (given)"
            added[name] = array
        names.append(name)
    return names, added


def _columns(given: Any) -> list[tuple[str, pd.Series]]:
    """With "" for a column that has no name."""
    if isinstance(given, Mapping) or hasattr(given, "columns"):
        return [(tidy(cell_text(name)), column) for name, column in as_frame(given).items()]
    if isinstance(given, pd.Series):
        return [(tidy(cell_text(given.name)), given)]
    array = np.asarray(given, dtype=None if hasattr(given, "dtype") else object)
    if array.ndim == 1:
        return [(tidy(cell_text(getattr(given, "name", ""))), pd.Series(array))]
    return [("", column) for _, column in as_frame(array).items()]


def _is_same(one: pa.Array, other: pa.Array) -> bool:
    """A file holds as text what pandas has read as numbers or as missing."""
    if same_cells(one[:20], other[:20]) and same_cells(one, other):
        return True
    cells, given = Cells("", one), Cells("", other)
    if given.holds_numbers and given.numbers is not None:
        return cells.numbers is not None and np.array_equal(cells.numbers, given.numbers, equal_nan=True)
    return 0 < other.null_count < len(other) and same_cells(one.filter(other.is_valid()), other.drop_null())


def by_index(values: object, table: Table, what: str) -> np.ndarray | None:
    """Each row's position among the values, or None where that is its own."""
    if not isinstance(values, pd.Series | pd.DataFrame) or table.row_index is None:
        return None
    given, rows = values.index, table.row_index
    if given.equals(rows):
        return None
    # A resampled table repeats rows that the values have once; but a count as long as the table is only a count.
    is_count = not rows.is_unique and len(given) == len(rows) and _only_counts(given)
    is_comparable = given.is_unique and given.nlevels == rows.nlevels and not is_count
    if is_comparable and ((positions := given.get_indexer(rows)) >= 0).all():
        table.notes.append(f"Matched {what} to the rows by their index, not by position.")
        return positions
    if _only_counts(given) or _only_counts(rows):
        return None
    raise DataError(
        f"The index of {what} does not match the table's: it repeats a row, or lacks one. Give both the same index, "
        "or pass .to_numpy() to match them by position."
    )


def _only_counts(index: pd.Index) -> bool:
    """The index that pandas gives values that had none."""
    return index.equals(pd.RangeIndex(len(index)))
