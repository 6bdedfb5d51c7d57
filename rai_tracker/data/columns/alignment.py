"""Values that come apart from the table, such as labels, matched to its rows."""

import numpy as np
import pandas as pd

from rai_tracker.data.files.table import Table
from rai_tracker.errors import DataError


def by_index(values: object, table: Table, what: str) -> np.ndarray | None:
    """Each row's position among the values, or None where that is its own."""
    if not isinstance(values, pd.Series | pd.DataFrame) or table.row_index is None:
        return None
    given, rows = values.index, table.row_index
    if given.equals(rows):
        return None
    if (positions := _positions(given, rows)) is not None:
        table.notes.append(f"Matched {what} to the rows by their index, not by position.")
        return positions
    if _only_counts(given) or _only_counts(rows):
        return None
    raise DataError(
        f"The index of {what} does not match the table's: it repeats a row, or lacks one. Give both the same index, "
        "or pass .to_numpy() to match them by position."
    )


def by_ids(file: Table, table: Table, skipped: str) -> np.ndarray | None:
    """The same for a file that has ids of the table's, as saved labels do."""
    if len(file) != len(table):
        return None
    names = [name for name in file.columns if name != skipped and name in table.columns]
    for key in (*([name] for name in names), *[names][: len(names) > 1]):
        given, rows = (pd.MultiIndex.from_arrays([_texts(one, name) for name in key]) for one in (file, table))
        if not (given.is_unique and rows.is_unique):
            continue
        if given.equals(rows):
            return None
        if (positions := _positions(given, rows)) is not None:
            table.notes.append(f"Matched the labels to the rows by {', '.join(map(repr, key))}, not by position.")
            return positions
        # Ids that were saved in another form match nothing, and those that match where they stand prove the order.
        found = given.get_indexer(rows)
        if ((found >= 0) & (found != np.arange(len(rows)))).any():
            raise DataError(
                f"{file.source} has other rows than {table.source}, by their {', '.join(map(repr, key))}. "
                "Give a label for each row, or remove that column to match them by position."
            )
    return None


def _texts(table: Table, name: str) -> pd.Series:
    cells = table.columns[name]
    return cells.texts.take(cells.codes).to_pandas()


def _positions(given: pd.Index, rows: pd.Index) -> np.ndarray | None:
    # A resampled table repeats rows that the values have once; but a count as long as the table is only a count.
    if (
        not given.is_unique
        or given.nlevels != rows.nlevels
        or (not rows.is_unique and len(given) == len(rows) and _only_counts(given))
    ):
        return None
    positions = given.get_indexer(rows)
    return positions if (positions >= 0).all() else None


def _only_counts(index: pd.Index) -> bool:
    """The index that pandas gives values that had none."""
    return index.equals(pd.RangeIndex(len(index)))
