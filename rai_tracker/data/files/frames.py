"""Tables that are already in memory. Stored models carry this module, so it imports no file reader."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rai_tracker.data.files.cells import cell_text, own_array
from rai_tracker.data.files.table import Batch
from rai_tracker.data.files.text import tidy
from rai_tracker.errors import DataError


def frame_batch(frame: pd.DataFrame) -> Batch:
    """A frame's columns under names that are text, then its named index levels."""
    names = [tidy(" ".join(map(cell_text, name if isinstance(name, tuple) else (name,)))) for name in frame.columns]
    levels = {
        tidy(cell_text(name)): own_array(pd.Series(frame.index.get_level_values(level)))
        for level, name in enumerate(frame.index.names)
        if name is not None and tidy(cell_text(name)) not in names
    }
    return Batch(
        names=[*names, *levels],
        arrays=[*(own_array(column) for _, column in frame.items()), *levels.values()],
        rows=np.arange(len(frame)) + 1,
        indexes=frozenset(levels),
        row_index=frame.index,
    )


def has_method(data: Any, name: str) -> bool:
    """A frame offers its columns as attributes, and one may be called `read`."""
    return callable(getattr(data, name, None))


def as_frame(data: Any) -> pd.DataFrame:
    """Any library's frame, a dict of columns, a list of records or rows, or a matrix with the columns x0, x1, ..."""
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, Mapping):
        return _from_columns(data)
    if has_method(data, "toarray"):
        return _from_rows(data.toarray())
    if isinstance(data, np.ndarray | pd.Series):
        return _from_rows(data)
    if not isinstance(data, list | tuple):
        if (frame := _from_other_library(data)) is not None:
            return frame
        if not isinstance(data, Iterator):
            return _from_rows(data)
    rows = list(data)
    if rows and all(isinstance(row, Mapping) for row in rows):
        return pd.DataFrame([dict(row) for row in rows])
    return _from_rows(rows)


def _from_other_library(data: Any) -> pd.DataFrame | None:
    """The frames of Polars, Arrow, DuckDB and the other libraries that Narwhals knows."""
    import narwhals.stable.v2 as nw  # Logged models do without it.

    if isinstance(data, pa.RecordBatch | pa.RecordBatchReader):  # Narwhals knows only Arrow's tables.
        data = pa.table(data)
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    try:
        # With Arrow's own types, long ids keep every digit beside a gap.
        return frame.to_arrow().to_pandas(types_mapper=pd.ArrowDtype)
    except pa.ArrowException as error:
        raise unreadable_type("The table", error) from None


def unreadable_type(source: str, error: Exception) -> DataError:
    return DataError(
        f"{source} has a column of a type that Arrow cannot read, such as Polars' Int128 ({error}). "
        "Cast it to a 64-bit number or to text."
    )


def _from_columns(columns: Mapping[Any, Any]) -> pd.DataFrame:
    try:
        return pd.DataFrame(
            {name: column.to_numpy() if hasattr(column, "to_arrow") else column for name, column in columns.items()}
        )
    except (ValueError, TypeError) as error:
        raise DataError(
            f"A dict must hold columns of equal length, but this one does not ({error}). "
            "For a single person, give a list with one dict."
        ) from None


def _from_rows(rows: object) -> pd.DataFrame:
    array = np.asarray(rows, dtype=None if isinstance(rows, np.ndarray) else object)
    if array.dtype.names and array.ndim == 1:
        return pd.DataFrame(array)
    if array.ndim != 2:
        advice = " For a single column, use to_frame() or reshape(-1, 1)." * (array.ndim == 1 and len(array) > 0)
        raise DataError(
            "The data must be a path, an open file, a frame, a dict of columns, a list of records or an array of rows "
            f"by columns, but this {type(rows).__name__} has the shape {array.shape}.{advice}"
        )
    return pd.DataFrame(array, columns=[f"x{index}" for index in range(array.shape[1])], copy=False)
