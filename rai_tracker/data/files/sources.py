"""Any supported source as a Table, whole or in parts."""

import lzma
import math
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.files.body import data_rows
from rai_tracker.data.files.cells import flags
from rai_tracker.data.files.delimited import delimited_batches
from rai_tracker.data.files.frames import as_frame, frame_batch, has_method, unreadable_type
from rai_tracker.data.files.options import option_columns
from rai_tracker.data.files.statistical import statistical_batches, statistical_format
from rai_tracker.data.files.structured import folder_batches, json_batches, parquet_batches
from rai_tracker.data.files.table import NO_HINTS, Batch, ReadHints, Table, joined
from rai_tracker.data.files.text import fold
from rai_tracker.data.files.unpacking import as_utf8, first_bytes, unpacked
from rai_tracker.data.files.workbooks import workbook_batches
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError, counted, suggestion

Source: TypeAlias = Any
"""A path, an open file, or whatever `as_frame` takes."""
_UNNAMED = re.compile(r"Unnamed: \d+")
_DAMAGE = (OSError, EOFError, NotImplementedError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


@dataclass(frozen=True)
class FileContent:
    """What an open file held, so that it can be read more than once."""

    name: str
    content: bytes
    was_text: bool


def rereadable(source: Source) -> Source:
    if not has_method(source, "read"):
        return as_frame(source) if isinstance(source, Iterator) else source
    path = getattr(source, "name", None)
    name = Path(path).name if path and isinstance(path, str | os.PathLike) else "table"
    try:
        content = source.read()
        return FileContent(name, content.encode() if isinstance(content, str) else content, isinstance(content, str))
    except (ValueError, *_DAMAGE) as error:
        raise DataError(f"The open file cannot be read ({error}). Give its path instead.") from None


def is_file(source: Source) -> bool:
    return isinstance(source, str | os.PathLike | FileContent) or has_method(source, "read")


def read_table(source: Source, options: ReadOptions, hints: ReadHints = NO_HINTS) -> Table:
    source = rereadable(source)
    notes: list[str] = []
    batches, rows = [], 0
    for batch in read_batches(source, options, notes, hints):
        batches.append(batch)
        rows += len(batch.rows)
        options.check_size(source_name(source), rows=rows)
    if not batches:
        raise DataError(f"{source_name(source)} is empty. Export the table again.")
    table = joined(batches).table(source_name(source), hints, notes)
    unnamed = [cells for name, cells in table.columns.items() if _UNNAMED.fullmatch(name)]
    if empty := [cells.name for cells in unnamed if not any(cells.texts.to_pylist())]:
        notes.append(f"Skipped {counted(len(empty), 'empty column')}.")
    if aside := _side_tables(table, empty, hints):
        notes.append(
            f"Skipped a side table in {counted(len(aside), 'column')}. If they belong, remove the empty column."
        )
    columns = {name: cells for name, cells in table.columns.items() if name not in (*empty, *aside)}
    first = next(iter(columns.values()), None)
    saved_index = {first.name} if first in unnamed and first and first.counts.max() == 1 else set()
    columns |= option_columns(columns, hints.layout.options)
    return replace(table, columns=columns, indexes=table.indexes | saved_index)


def _side_tables(table: Table, empty: list[str], hints: ReadHints) -> list[str]:
    """Columns that an empty one parts from the table, and that fill only a short stretch of its rows."""
    aside: list[str] = []
    for is_gap, block in groupby(table.columns.values(), lambda cells: cells.name in empty) if empty else ():
        columns = list(block)
        filled = np.flatnonzero(np.any([flags(pc.not_equal(one.texts, ""))[one.codes] for one in columns], axis=0))
        is_known = any(fold(cells.name) in hints.columns for cells in columns)
        if not is_gap and not is_known and len(filled) and 2 * (np.ptp(filled) + 1) < len(table):
            aside += [cells.name for cells in columns]
    return aside


def source_name(source: Source) -> str:
    if isinstance(source, FileContent):
        return source.name
    return Path(source).name if isinstance(source, str | os.PathLike) else "the table"


def read_batches(source: Source, options: ReadOptions, notes: list[str], hints: ReadHints) -> Iterator[Batch]:
    """`source` must be `rereadable`."""
    if not is_file(source):
        if has_method(source, "toarray"):  # A sparse matrix may be far too large to fill in.
            options.check_size("The sparse matrix", unpacked=8 * math.prod(source.shape))
        frame = as_frame(source)
        options.check_size("The table", rows=len(frame), columns=frame.shape[1])
        yield frame_batch(frame)
        return
    path = Path(source.name if isinstance(source, FileContent) else source).expanduser()
    try:
        with TemporaryDirectory(prefix="rai-tracker-") as scratch:
            if isinstance(source, FileContent):
                (path := Path(scratch, "given", source.name)).parent.mkdir()
                path.write_bytes(source.content)
                options = replace(options, encoding="utf-8") if source.was_text else options
            if path.is_dir():
                yield from folder_batches(path, options)
            else:
                yield from _file_batches(path, Path(scratch), options, hints, notes)
    except FileNotFoundError:
        tables = [other.name for other in path.parent.glob(f"*{path.suffix}")] if path.suffix else []
        hint = suggestion(path.name, tables, most=5) or "Check its name and folder."
        raise DataError(f"The file {path} does not exist. {hint}") from None
    except PermissionError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Name a file that you may read.") from None
    except pa.ArrowNotImplementedError as error:
        raise unreadable_type(path.name, error) from None
    except _DAMAGE as error:
        raise DataError(f"{path.name} is damaged or truncated ({error}). Export or copy it again.") from None


def _file_batches(
    path: Path, scratch: Path, options: ReadOptions, hints: ReadHints, notes: list[str]
) -> Iterator[Batch]:
    """The content decides the format, since exports named .xls are often text."""
    name, plain = path.name, unpacked(path, scratch, options)
    start = first_bytes(plain, 32)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return data_rows(partial(workbook_batches, plain, name, options, hints), name, hints, notes)
    if start.startswith(b"PAR1") and not start[:8].isalnum():
        return parquet_batches(plain, name, options)
    if kind := statistical_format(start):
        return statistical_batches(plain, kind, name, options, notes)
    text, encoding = as_utf8(plain, scratch, name, options.encoding, hints, notes)
    start = first_bytes(text, 256).removeprefix(b"\xef\xbb\xbf").lstrip()
    if path.suffix in (".jsonl", ".ndjson") or re.match(rb'\{\s*["}]|\[\s*\{', start):
        return json_batches(text, name, options)
    if re.match(rb"(?i)%PDF|<(\?xml|!doctype|html|table)", start):
        raise DataError(f"{name} is a document or web page, not a table. Save it as CSV or xlsx.")
    return data_rows(partial(delimited_batches, text, encoding, scratch, name, options, hints), name, hints, notes)
