"""The frames of Polars, Arrow, DuckDB and the other libraries that Narwhals knows."""

from typing import Any

import narwhals.stable.v2 as nw
import pandas as pd
import pyarrow as pa


def from_other_library(data: Any) -> pd.DataFrame | None:
    if isinstance(data, pa.RecordBatch | pa.RecordBatchReader):  # Narwhals knows only Arrow's tables.
        data = pa.table(data)
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    # With Arrow's own types, long ids keep every digit beside a gap.
    return frame.to_arrow().to_pandas(types_mapper=pd.ArrowDtype) if isinstance(frame, nw.DataFrame) else None
