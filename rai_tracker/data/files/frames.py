"""Tables that are already in memory. Stored models carry this module, so it imports no file reader."""

import numpy as np
import pandas as pd

from rai_tracker.data.files.cells import cell_text, tidy
from rai_tracker.errors import DataError


def frame_columns(frame: pd.DataFrame | np.ndarray) -> list[tuple[str, pd.Series]]:
    """A frame's columns under names that are text, then its named index levels. An array's are x0, x1, ..."""
    if not isinstance(frame, pd.DataFrame):
        frame = _array_frame(frame)
    columns = [
        (tidy(" ".join(map(cell_text, name if isinstance(name, tuple) else (name,)))), column)
        for name, column in frame.items()
    ]
    taken = {name for name, _ in columns}
    return columns + [
        (tidy(cell_text(name)), pd.Series(frame.index.get_level_values(level)))
        for level, name in enumerate(frame.index.names)
        if name is not None and tidy(cell_text(name)) not in taken
    ]


def _array_frame(rows: object) -> pd.DataFrame:
    array = np.asarray(rows, dtype=None if isinstance(rows, np.ndarray) else object)
    if array.dtype.names and array.ndim == 1:
        return pd.DataFrame(array)
    if array.ndim != 2:
        raise DataError(
            f"The data must be a path, a DataFrame or an array of rows by columns, but this {type(rows).__name__} "
            f"has the shape {array.shape}. For a single column, use reshape(-1, 1)."
        )
    return pd.DataFrame(array, columns=[f"x{index}" for index in range(array.shape[1])], copy=False)
