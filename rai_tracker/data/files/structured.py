"""Formats that name their own columns: Parquet and JSON."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from rai_tracker.data.files.cells import cell_text, simplified, tidy
from rai_tracker.data.files.table import Batch
from rai_tracker.data.files.unpacking import first_bytes
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError

_BATCH_ROWS = 20_000


def parquet_batches(path: Path, source: str, options: ReadOptions) -> Iterator[Batch]:
    with parquet.ParquetFile(path) as file:
        yield from _arrow_batches(
            file.iter_batches(_BATCH_ROWS), file.schema_arrow, file.metadata.num_rows, source, options
        )


def folder_batches(path: Path, options: ReadOptions) -> Iterator[Batch]:
    """Parquet files as Spark, Dask and pandas leave them, with the columns that their subfolders name."""
    from pyarrow import dataset  # Slow to import.

    files = [Path(file) for file in dataset.dataset(path, schema=pa.schema([])).files]
    if other := [file.name for file in files if not first_bytes(file).startswith(b"PAR1")] or ["no file"][len(files) :]:
        raise DataError(f"{path} is a folder that holds {other[0]}. Name a file, or a folder of only Parquet files.")
    parts = dataset.dataset(path, partitioning="hive")
    # Left alone, Arrow takes the first file's columns for all.
    schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
    parts = parts.replace_schema(pa.unify_schemas(schemas, promote_options="permissive"))
    batches = filter(len, parts.to_batches(batch_size=_BATCH_ROWS))
    yield from _arrow_batches(batches, parts.schema, parts.count_rows(), path.name, options)


def _arrow_batches(
    parts: Iterable[pa.RecordBatch], schema: pa.Schema, rows: int, source: str, options: ReadOptions
) -> Iterator[Batch]:
    options.check_size(source, rows=rows, columns=len(schema), unpacked=8 * rows * len(schema))
    saved = (schema.pandas_metadata or {}).get("index_columns", [])
    indexes = frozenset(tidy(name) for name in saved if isinstance(name, str))
    done = size = 0
    for part in parts:
        arrays = [simplified(array) for array in part.columns]
        size += sum(array.nbytes for array in arrays)
        options.check_size(source, unpacked=size)
        numbers = np.arange(len(part)) + done + 1
        done += len(part)
        yield Batch(names=list(map(tidy, part.schema.names)), arrays=arrays, rows=numbers, indexes=indexes)


def json_batches(path: Path, source: str, options: ReadOptions) -> Iterator[Batch]:
    keys: dict[str, None] = {}
    for count, (_, record) in enumerate(_records(path, source), 1):  # A key may first appear on the last line.
        keys.update(dict.fromkeys(record))
        options.check_size(source, rows=count, columns=len(keys))
    records = _records(path, source)
    while part := list(islice(records, _BATCH_ROWS)):
        arrays = [pa.array([cell_text(record.get(key, "")) for _, record in part], pa.string()) for key in keys]
        yield Batch(names=list(map(tidy, keys)), arrays=arrays, rows=np.array([line for line, _ in part]))


def _records(path: Path, source: str) -> Iterator[tuple[int, dict[str, object]]]:
    decoder = json.JSONDecoder(parse_float=str, parse_int=str)  # As text, long ids keep every digit.
    with path.open(encoding="utf-8-sig") as file:
        is_list = file.read(256).lstrip().startswith("[")
        file.seek(0)
        if is_list:
            records = _decoded(decoder, file.read())
            if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
                raise DataError(
                    f"{source} is not one whole JSON list of objects; the file may be truncated. "
                    'Save it as records, such as [{"age": 41}, {"age": 29}].'
                )
            yield from enumerate(records, 1)
            return
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            if not isinstance(record := _decoded(decoder, line), dict):
                raise DataError(
                    f"In {source}, row {number} is not one whole JSON object; the file may be truncated. "
                    'JSON Lines has one object on each line, such as {"age": 41}.'
                )
            yield number, record


def _decoded(decoder: json.JSONDecoder, text: str) -> object:
    try:
        return decoder.decode(text)
    except (ValueError, RecursionError):
        return None
