"""Formats that name their own columns: Parquet and JSON."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from rai_tracker.data.files.cells import cell_text
from rai_tracker.data.files.table import Batch
from rai_tracker.data.files.text import tidy
from rai_tracker.data.files.unpacking import first_bytes
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError

_BATCH_ROWS = 20_000
_SPARK_UNIT = "us"  # In nanoseconds, the year 9999 of Spark's INT96 timestamps wraps round to 1816.
_PARTITION_NUMBER = re.compile(r"0|-?[1-9]\d{0,8}|__HIVE_DEFAULT_PARTITION__")  # A zip code's zeros make it text.
_TABLE_FORMATS = {"_delta_log": "a Delta Lake", "metadata/*.metadata.json*": "an Iceberg", ".hoodie": "a Hudi"}


def parquet_batches(path: Path, source: str, options: ReadOptions) -> Iterator[Batch]:
    with parquet.ParquetFile(path, coerce_int96_timestamp_unit=_SPARK_UNIT) as file:
        yield from _arrow_batches(
            file.iter_batches(_BATCH_ROWS), file.schema_arrow, file.metadata.num_rows, source, options
        )


def folder_batches(path: Path, options: ReadOptions) -> Iterator[Batch]:
    """Parquet files as Spark, Dask and pandas leave them, with the columns that their subfolders name."""
    from pyarrow import dataset  # Slow to import.

    _refuse_table_format(path)
    files = [Path(file) for file in dataset.dataset(path, schema=pa.schema([])).files]
    if other := [file.name for file in files if not first_bytes(file).startswith(b"PAR1")] or ["no file"][len(files) :]:
        raise DataError(f"{path} is a folder that holds {other[0]}. Name a file, or a folder of only Parquet files.")
    reading = dataset.ParquetFileFormat(coerce_int96_timestamp_unit=_SPARK_UNIT)
    subfolders = {folder for file in files for folder in file.relative_to(path).parts[:-1] if "=" in folder}
    keys: dict[str, pa.DataType] = {}
    for key, value in (map(unquote, folder.split("=", 1)) for folder in sorted(subfolders)):
        is_number = _PARTITION_NUMBER.fullmatch(value) and keys.get(key) != pa.string()
        keys[key] = pa.int32() if is_number else pa.string()
    partitions = dataset.partitioning(pa.schema(keys), flavor="hive")
    parts = dataset.dataset(path, pa.schema(keys), reading, partitioning=partitions)
    # Left alone, Arrow takes the first file's columns for all.
    schema = _common_schema([*(part.physical_schema for part in parts.get_fragments()), pa.schema(keys)])
    batches = filter(len, parts.replace_schema(schema).to_batches(batch_size=_BATCH_ROWS))
    yield from _arrow_batches(batches, schema, parts.count_rows(), path.name, options)


def _refuse_table_format(path: Path) -> None:
    """Their folders keep the files of rows that were removed or replaced, and only their logs say which."""
    for folder in (path.resolve(), *path.resolve().parents):
        for pattern, name in _TABLE_FORMATS.items():
            if any(folder.glob(pattern)):
                raise DataError(
                    f"{path} holds the files of {name} table, with rows that were removed from it. Read it with that "
                    "format's own library, and pass the frame to rai_tracker in Python or save it as one Parquet file."
                )
        if "=" not in folder.name and folder.name != "data":
            return


def _common_schema(schemas: list[pa.Schema]) -> pa.Schema:
    """A column that only some files keep as a dictionary is read as its values."""
    plain = {field.name for schema in schemas for field in schema if not pa.types.is_dictionary(field.type)}

    def decoded(field: pa.Field) -> pa.Field:
        is_mixed = field.name in plain and pa.types.is_dictionary(field.type)
        return field.with_type(field.type.value_type) if is_mixed else field

    alike = [pa.schema(map(decoded, schema), schema.metadata) for schema in schemas]
    return pa.unify_schemas(alike, promote_options="permissive")


def _arrow_batches(
    parts: Iterable[pa.RecordBatch], schema: pa.Schema, rows: int, source: str, options: ReadOptions
) -> Iterator[Batch]:
    options.check_size(source, rows=rows, columns=len(schema), unpacked=8 * rows * len(schema))
    saved = (schema.pandas_metadata or {}).get("index_columns", [])
    indexes = frozenset(tidy(name) for name in saved if isinstance(name, str))
    names, done, size = list(map(tidy, schema.names)), 0, 0
    for part in parts:
        size += sum(map(_unpacked_bytes, part.columns))
        options.check_size(source, unpacked=size)
        numbers = np.arange(len(part)) + done + 1
        done += len(part)
        yield Batch(names=names, arrays=part.columns, rows=numbers, indexes=indexes, schema=schema)


def _unpacked_bytes(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        return len(array) * array.dictionary.nbytes // max(len(array.dictionary), 1)
    return array.get_total_buffer_size()


def json_batches(path: Path, source: str, options: ReadOptions) -> Iterator[Batch]:
    kinds: defaultdict[str, set[type]] = defaultdict(set)
    for count, (_, record) in enumerate(_records(path, source), 1):  # A key may first appear on the last line.
        for key, value in record.items():
            kinds[key].add(type(value))
        options.check_size(source, rows=count, columns=len(kinds))

    def column(key: str, cells: list[Any]) -> pa.Array:
        if float in kinds[key] and kinds[key] <= {int, float, type(None)}:
            return pa.array([None if cell is None else float(str(cell)) for cell in cells], pa.float64())
        return pa.array(list(map(cell_text, cells)), pa.string())  # As text, long ids keep every digit.

    records = _records(path, source)
    while part := list(islice(records, _BATCH_ROWS)):
        arrays = [column(key, [record.get(key) for _, record in part]) for key in kinds]
        yield Batch(names=list(map(tidy, kinds)), arrays=arrays, rows=np.array([line for line, _ in part]))


def _records(path: Path, source: str) -> Iterator[tuple[int, dict[str, object]]]:
    with path.open(encoding="utf-8-sig") as file:
        is_list = file.read(256).lstrip().startswith("[")
        file.seek(0)
        if is_list:
            records = _decoded(file.read())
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
            if not isinstance(record := _decoded(line), dict):
                raise DataError(
                    f"In {source}, row {number} is not one whole JSON object; the file may be truncated. "
                    'JSON Lines has one object on each line, such as {"age": 41}.'
                )
            yield number, record


def _decoded(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
