"""Writes placed rows a part at a time, in the format that the file's name asks for."""

import gzip
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rai_tracker.data.files.cells import as_text, simplified
from rai_tracker.data.files.writing import atomic_output, spreadsheet_safe
from rai_tracker.errors import ConfigError

SEPARATORS = {".csv": ",", ".tsv": "\t"}
Write = Callable[[pa.Table], None]


@contextmanager
def table_writer(output: Path, *, parsed: Collection[str]) -> Iterator[Write]:
    """The file appears only if the block succeeds. The `parsed` columns hold numbers or dates, so no formula."""
    name = output.name.lower()
    separator = SEPARATORS.get(Path(name.removesuffix(".gz")).suffix)
    if separator is None and not name.endswith(".parquet"):
        raise ConfigError(f"--output {output} must end in .csv, .tsv, .csv.gz, .tsv.gz or .parquet. Rename it.")
    with atomic_output(output) as path, ExitStack() as opened:
        if separator is None:
            yield _parquet_writer(path, opened)
            return
        file = opened.enter_context(path.open("wb"))
        sink = opened.enter_context(gzip.GzipFile("", "wb", 3, file, mtime=0)) if name.endswith(".gz") else file

        def write(table: pa.Table) -> None:
            if not sink.tell():
                sink.write(_lines([_safe(pa.array([heading])) for heading in table.column_names], separator))
            texts = [as_text(simplified(column)).cast(pa.string()) for column in table.columns]
            cells = [t if heading in parsed else _safe(t) for heading, t in zip(table.column_names, texts, strict=True)]
            sink.write(_lines(cells, separator))

        yield write


def _parquet_writer(path: Path, opened: ExitStack) -> Write:
    writer = None

    def write(table: pa.Table) -> None:
        nonlocal writer
        table = table.rename_columns([name or f"Unnamed: {place}" for place, name in enumerate(table.column_names)])
        writer = writer or opened.enter_context(pq.ParquetWriter(path, table.schema))
        writer.write_table(table)

    return write


def _safe(texts: pa.Array) -> pa.Array:
    """`spreadsheet_safe` on a column, asked once about each distinct text that starts with no letter or digit."""
    distinct = pc.unique(texts)
    suspects = distinct.filter(pc.invert(pc.utf8_is_alnum(pc.utf8_slice_codeunits(distinct, 0, 1)))).to_pylist()
    changed = {text: safe for text in suspects if (safe := spreadsheet_safe(text)) != text}
    if not changed:
        return texts
    return pc.coalesce(pa.array(changed.values()).take(pc.index_in(texts, pa.array(list(changed)))), texts)


def _lines(columns: list[pa.Array], separator: str) -> memoryview:
    """Arrow's own CSV writer quotes every text or none, and pandas' is ten times slower."""
    cells = [_quoted(column, separator) for column in columns]
    cells[-1] = pc.binary_join_element_wise(cells[-1], "\n", "")
    return _characters(pc.binary_join_element_wise(*cells, separator))


def _quoted(texts: pa.Array, separator: str) -> pa.Array:
    special, characters = f'"\r\n{separator}', bytes(_characters(texts))
    if not any(character in characters for character in special.encode()):
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, f"[{special}]"), quoted, texts)


def _characters(texts: pa.Array) -> memoryview:
    """All the texts end to end, as Arrow keeps them."""
    _, offsets, characters = texts.buffers()
    first, last = np.frombuffer(offsets, np.int32)[[texts.offset, texts.offset + len(texts)]]
    return memoryview(characters)[first:last]
