"""Any supported source as a Table, whole or in parts."""

import lzma
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from rai_tracker.data.files.cells import Cells, to_arrow
from rai_tracker.data.files.delimited import delimited_batches
from rai_tracker.data.files.frames import frame_columns
from rai_tracker.data.files.layout import data_rows
from rai_tracker.data.files.structured import json_batches, parquet_batches
from rai_tracker.data.files.table import Batch, Table, check_size, joined
from rai_tracker.data.files.unpacking import as_utf8, first_bytes, unpacked
from rai_tracker.data.files.workbooks import workbook_batches
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError, counted, suggestion

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | np.ndarray
_UNNAMED = re.compile(r"Unnamed: \d+")
_JOINED_BATCHES = 64
_DAMAGE = (OSError, EOFError, NotImplementedError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


def read_table(source: Source, options: ReadOptions) -> Table:
    notes: list[str] = []
    batches, rows = [], 0
    for count, batch in enumerate(read_batches(source, options, notes), 1):
        batches.append(batch)
        rows += len(batch.rows)
        check_size(source_name(source), options, rows=rows)
        if count % _JOINED_BATCHES == 0:  # The memory of many small pieces is hard to use again for large ones.
            batches[-_JOINED_BATCHES:] = [joined(batches[-_JOINED_BATCHES:])]
    if not batches:
        raise DataError(f"{source_name(source)} is empty. Export the table again.")
    table = as_table(joined(batches), source_name(source), notes)
    unnamed = [cells for name, cells in table.columns.items() if _UNNAMED.fullmatch(name)]
    empty = [cells.name for cells in unnamed if not any(cells.texts.to_pylist())]
    if empty:
        notes.append(f"Skipped {counted(len(empty), 'empty column')}.")
    columns = {name: cells for name, cells in table.columns.items() if name not in empty}
    first = next(iter(columns.values()), None)
    saved_index = {first.name} if first in unnamed and first and first.counts.max() == 1 else set()
    return replace(table, columns=columns, indexes=table.indexes | saved_index)


def source_name(source: Source) -> str:
    return Path(source).name if isinstance(source, str | os.PathLike) else "the table"


def as_table(batch: Batch, source: str, notes: list[str]) -> Table:
    names = [name or f"Unnamed: {place}" for place, name in enumerate(batch.names)]  # As pandas names them.
    for name, count in Counter(names).items():
        if count > 1:
            places = " and ".join(str(place + 1) for place, other in enumerate(names) if other == name)
            raise DataError(f"The header of {source} repeats {name!r}, in columns {places}. Rename or remove one.")
    columns = {name: Cells(name, array, source, batch.rows) for name, array in zip(names, batch.arrays, strict=True)}
    return Table(source=source, columns=columns, notes=notes, separator=batch.separator, indexes=batch.indexes)


def read_batches(source: Source, options: ReadOptions, notes: list[str]) -> Iterator[Batch]:
    if not isinstance(source, str | os.PathLike):
        yield _frame_batch(source, options)
        return
    path = Path(source).expanduser()
    try:
        with TemporaryDirectory(prefix="rai-tracker-") as scratch:
            yield from _file_batches(path, Path(scratch), options, notes)
    except FileNotFoundError:
        tables = [other.name for other in path.parent.glob(f"*{path.suffix}")] if path.suffix else []
        hint = suggestion(path.name, tables, most=5) or "Check its name and folder."
        raise DataError(f"The file {path} does not exist. {hint}") from None
    except (IsADirectoryError, PermissionError) as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Name a file that you may read.") from None
    except _DAMAGE as error:
        raise DataError(f"{path.name} is damaged or truncated ({error}). Export or copy it again.") from None


def _file_batches(path: Path, scratch: Path, options: ReadOptions, notes: list[str]) -> Iterator[Batch]:
    """The content decides the format, since exports named .xls are often text."""
    name, plain = path.name, unpacked(path, scratch, options)
    start = first_bytes(plain)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        yield from data_rows(workbook_batches(plain, name, options, notes), name, notes)
        return
    if options.sheet is not None:
        notes.append("--sheet has no effect, as the file is not a workbook.")
    if start.startswith(b"PAR1") and not start.isalnum():
        yield from parquet_batches(plain, name, options)
        return
    text = as_utf8(plain, scratch, name, options, notes)
    start = first_bytes(text, 256).removeprefix(b"\xef\xbb\xbf").lstrip()
    if path.suffix in (".jsonl", ".ndjson") or re.match(rb'\{\s*["}]|\[\s*\{', start):
        yield from json_batches(text, name, options)
    elif re.match(rb"(?i)%PDF|<(\?xml|!doctype|html|table)", start):
        raise DataError(f"{name} is a document or web page, not a table. Save it as CSV or xlsx.")
    else:
        yield from data_rows(delimited_batches(text, name, options, notes), name, notes)


def _frame_batch(frame: pd.DataFrame | np.ndarray, options: ReadOptions) -> Batch:
    columns = frame_columns(frame)
    rows = len(columns[0][1]) if columns else 0
    check_size("The table", options, rows=rows, columns=len(columns))
    names = [name for name, _ in columns]
    return Batch(
        names=names,
        arrays=[to_arrow(column) for _, column in columns],
        rows=np.arange(rows) + 1,
        indexes=frozenset(names[frame.shape[1] :] if isinstance(frame, pd.DataFrame) else ()),
    )
