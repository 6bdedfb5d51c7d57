"""Writes placed rows a part at a time, in the format that the file's name asks for."""

import gzip
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rai_tracker.data.files.cells import as_text, holds_character, simplified
from rai_tracker.data.files.table import numbered_repeats
from rai_tracker.data.files.writing import FORMULA_SIGNS, atomic_output, spreadsheet_safe
from rai_tracker.errors import ConfigError

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_PART_ROWS = 4096
Write = Callable[[pa.Table], None]


@contextmanager
def table_writer(output: Path, *, parsed: Collection[str]) -> Iterator[Write]:
    """The file appears only if the block succeeds. The `parsed` columns hold numbers or dates, so no formula."""
    name = output.name.lower()
    separator = _SEPARATORS.get(Path(name.removesuffix(".gz")).suffix)
    if separator is None and not name.endswith(".parquet"):
        raise ConfigError(f"--output {output} must end in .csv, .tsv, .csv.gz, .tsv.gz or .parquet. Rename it.")
    with atomic_output(output) as path, ExitStack() as opened:
        if separator is None:
            yield _parquet_writer(path, opened)
            return
        file = opened.enter_context(path.open("wb"))
        sink = opened.enter_context(gzip.GzipFile("", "wb", 3, file, mtime=0)) if name.endswith(".gz") else file

        def cells(heading: str, column: pa.ChunkedArray) -> pa.Array:
            texts = as_text(simplified(column)).cast(pa.string())
            return texts if heading in parsed else _safe(texts)

        def write(table: pa.Table) -> None:
            if not sink.tell():
                _write_rows(sink, [_safe(pa.array([heading])) for heading in table.column_names], separator)
            _write_rows(sink, list(map(cells, table.column_names, table.columns)), separator)

        yield write


def _parquet_writer(path: Path, opened: ExitStack) -> Write:
    writer = None

    def write(table: pa.Table) -> None:
        nonlocal writer
        names = numbered_repeats(table.column_names)
        table = table.rename_columns(names).replace_schema_metadata(table.schema.metadata)
        writer = writer or opened.enter_context(pq.ParquetWriter(path, table.schema))
        writer.write_table(table)

    return write


def _safe(texts: pa.Array) -> pa.Array:
    """`spreadsheet_safe` on a column, asked once about each distinct text that starts with no letter or digit."""
    if not holds_character(texts, FORMULA_SIGNS):
        return texts
    distinct = pc.unique(texts)
    suspects = distinct.filter(pc.invert(pc.utf8_is_alnum(pc.utf8_slice_codeunits(distinct, 0, 1)))).to_pylist()
    changed = {text: safe for text in suspects if (safe := spreadsheet_safe(text)) != text}
    if not changed:
        return texts
    return pc.coalesce(pa.array(changed.values()).take(pc.index_in(texts, pa.array(list(changed)))), texts)


def _quoted(texts: pa.Array, separator: str) -> pa.Array:
    """Only the cells that need it. Arrow's own writer quotes every text or none."""
    if not holds_character(texts, signs := f'{separator}"\r\n'):
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, f"[{signs}]"), quoted, texts)


def _write_rows(sink: IO[bytes] | gzip.GzipFile, columns: list[pa.Array], separator: str) -> None:
    cells = pa.table([_quoted(texts, separator) for texts in columns], names=[""] * len(columns))
    for part in cells.to_batches(_PART_ROWS):
        lines = pc.binary_join_element_wise(*part.columns, separator)
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0]
        sink.writelines([text.as_buffer(), b"\n"])
