"""Formats that name their own columns: Parquet and JSON Lines."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from rai_tracker.data.files.cells import cell_text, simplified, tidy
from rai_tracker.data.files.table import Batch, check_size
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError

_BATCH_ROWS = 20_000


def parquet_batches(path: Path, source: str, options: ReadOptions) -> Iterator[Batch]:
    with parquet.ParquetFile(path) as file:
        rows, columns = file.metadata.num_rows, len(file.schema_arrow)
        check_size(source, options, rows=rows, columns=columns, unpacked=8 * rows * columns)
        saved = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        indexes = frozenset(tidy(name) for name in saved if isinstance(name, str))
        done = size = 0
        for part in file.iter_batches(_BATCH_ROWS):
            arrays = [simplified(array) for array in part.columns]
            size += sum(array.nbytes for array in arrays)
            check_size(source, options, unpacked=size)
            numbers = np.arange(len(part)) + done + 1
            done += len(part)
            yield Batch(names=list(map(tidy, part.schema.names)), arrays=arrays, rows=numbers, indexes=indexes)


def json_batches(path: Path, source: str, options: ReadOptions) -> Iterator[Batch]:
    keys: dict[str, None] = {}
    for count, (_, record) in enumerate(_records(path, source), 1):  # A key may first appear on the last line.
        keys.update(dict.fromkeys(record))
        check_size(source, options, rows=count, columns=len(keys))
    records = _records(path, source)
    while part := list(islice(records, _BATCH_ROWS)):
        arrays = [pa.array([cell_text(record.get(key, "")) for _, record in part], pa.string()) for key in keys]
        yield Batch(names=list(map(tidy, keys)), arrays=arrays, rows=np.array([line for line, _ in part]))


def _records(path: Path, source: str) -> Iterator[tuple[int, dict[str, object]]]:
    decoder = json.JSONDecoder(parse_float=str, parse_int=str)  # As text, long ids keep every digit.
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                record = decoder.decode(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise DataError(
                    f"In {source}, row {number} is not one whole JSON object; the file may be truncated. "
                    'JSON Lines has one object on each line, such as {"age": 41}.'
                )
            yield number, record
