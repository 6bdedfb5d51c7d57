"""Any supported source as a Table, whole or in parts."""

import lzma
import math
import os
import re
import shlex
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
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.files.body import data_rows
from rai_tracker.data.files.cells import Cells, declared_order, flags, fold, own_array, same_cells, simplified
from rai_tracker.data.files.delimited import delimited_batches
from rai_tracker.data.files.frames import as_frame, frame_columns, has_method, numbered_repeats, unreadable_type
from rai_tracker.data.files.statistical import statistical_batches, statistical_format
from rai_tracker.data.files.structured import folder_batches, json_batches, parquet_batches
from rai_tracker.data.files.table import NO_HINTS, Batch, ReadHints, Table, joined, option_columns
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
    if not is_file(source):
        source = _checked_frame(source, options)
    notes: list[str] = []
    batches, rows = [], 0
    for batch in read_batches(source, options, notes, hints):
        batches.append(batch)
        rows += len(batch.rows)
        options.check_size(source_name(source), rows=rows)
    if not batches:
        raise DataError(f"{source_name(source)} is empty. Export the table again.")
    batch = joined(batches)
    table = _without_copies(as_table(batch, source_name(source), notes), batch.names, hints)
    unnamed = [cells for name, cells in table.columns.items() if _UNNAMED.fullmatch(name)]
    empty = [cells.name for cells in unnamed if not any(cells.texts.to_pylist())]
    if empty:
        notes.append(f"Skipped {counted(len(empty), 'empty column')}.")
    aside = _side_tables(table, empty, hints)
    if aside:
        notes.append(
            f"Skipped a side table in {counted(len(aside), 'column')}. If they belong, remove the empty column."
        )
    columns = {name: cells for name, cells in table.columns.items() if name not in (*empty, *aside)}
    first = next(iter(columns.values()), None)
    saved_index = {first.name} if first in unnamed and first and first.counts.max() == 1 else set()
    row_index = source.index if isinstance(source, pd.DataFrame) else None
    columns |= option_columns(columns, hints.layout.options)
    layout = replace(table.layout, as_is=hints.layout.as_is)
    return replace(table, columns=columns, layout=layout, indexes=table.indexes | saved_index, row_index=row_index)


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


def as_table(batch: Batch, source: str, notes: list[str]) -> Table:
    columns = {
        name: Cells(name, simplified(array), source, batch.rows, batch.value_labels.get(name), declared_order(array))
        for name, array in zip(numbered_repeats(batch.names), batch.arrays, strict=True)
    }
    return Table(source=source, columns=columns, notes=notes, layout=batch.layout, indexes=batch.indexes)


def _without_copies(table: Table, headings: list[str], hints: ReadHints) -> Table:
    columns, repeated = dict(table.columns), []
    for heading, (name, cells) in zip(headings, table.columns.items(), strict=True):
        if heading in ("", name):
            continue
        if not same_cells(cells.array, columns[heading].array):
            repeated.append(heading)
            table.notes.append(
                f"The header repeats {heading!r} over other values, so the later column is {name!r}. "
                f"--drop {shlex.quote(name)} leaves it out."
            )
        elif fold(name) not in hints.columns:
            del columns[name]
            table.notes.append(f"The column {heading!r} is there twice with the same values, and is used once.")
    return replace(table, columns=columns, layout=replace(table.layout, repeated=tuple(dict.fromkeys(repeated))))


def read_batches(
    source: Source, options: ReadOptions, notes: list[str], hints: ReadHints = NO_HINTS
) -> Iterator[Batch]:
    """`source` must be `rereadable`."""
    if not is_file(source):
        yield _frame_batch(_checked_frame(source, options), options)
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


def _checked_frame(data: Any, options: ReadOptions) -> pd.DataFrame:
    if has_method(data, "toarray"):  # A sparse matrix may be far too large to fill in.
        options.check_size("The sparse matrix", unpacked=8 * math.prod(data.shape))
    return as_frame(data)


def _frame_batch(frame: pd.DataFrame, options: ReadOptions) -> Batch:
    columns = frame_columns(frame)
    rows = len(columns[0][1]) if columns else 0
    options.check_size("The table", rows=rows, columns=len(columns))
    names = [name for name, _ in columns]
    return Batch(
        names=names,
        arrays=[own_array(column) for _, column in columns],
        rows=np.arange(rows) + 1,
        indexes=frozenset(names[frame.shape[1] :]),
    )
