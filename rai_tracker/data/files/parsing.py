"""A text file's lines as batches of text cells: on two cores for as long as the lines are plain."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from rai_tracker.data.threads import ahead, in_threads

_AHEAD_BLOCKS, _AHEAD_BYTES = 8, 2**24
SetAside = Callable[[int, str], bool]
"""Gets a row of another width, as its number among the parsed rows and its text. False stops the parser."""


@dataclass(frozen=True, kw_only=True)
class Parser:
    separator: str
    width: int
    block: int
    """The bytes that are parsed at a time. No row can be longer."""

    def batches(self, path: Path, skip: int, set_aside: SetAside) -> Generator[pa.RecordBatch, None, None]:
        """The rows below the first `skip` lines."""
        start, above, rows = 0, skip, 0
        parse = partial(self._plain_rows, path, skip)
        with closing(in_threads(parse, self._spans(path), most_ahead=self._blocks_ahead)) as blocks:
            while plain := next(blocks, None):
                end, table = plain
                yield from filter(len, table.to_batches())
                start, above, rows = end, 1, rows + len(table)
        if start + 1 < path.stat().st_size:
            yield from self._in_order(path, start, above, lambda row, text: set_aside(rows + row, text))

    def _spans(self, path: Path) -> Iterator[tuple[int, int]]:
        """From the file's start to a line feed, and on from that one to a later one, as far as there are any."""
        start, size = 0, path.stat().st_size
        with path.open("rb") as file:
            while start + 1 < size:
                file.seek(min(start + self.block, size - 1))
                if not file.readline(self.block).endswith(b"\n") and file.tell() < size:
                    return
                yield start, (start := file.tell() - 1)

    def _plain_rows(self, path: Path, skip: int, span: tuple[int, int]) -> tuple[int, pa.Table] | None:
        """None for a quote, within which a line feed ends no row, and for a row of another width."""
        start, end = span
        with path.open("rb") as file:
            file.seek(start)
            lines = file.read(end + 1 - start)
        if b'"' in lines:
            return None
        options = self._options(1 if start else skip, len(lines) + 1, newlines_in_values=False, quote_char=False)
        try:
            return end, arrow_csv.read_csv(pa.py_buffer(lines), *options)
        except pa.ArrowInvalid:
            return None

    def _in_order(self, path: Path, start: int, skip: int, set_aside: SetAside) -> Iterator[pa.RecordBatch]:
        def on_odd_row(row: arrow_csv.InvalidRow) -> str:
            return "skip" if set_aside(row.number - skip, row.text) else "error"

        options = self._options(skip, self.block, newlines_in_values=True, invalid_row_handler=on_odd_row)
        with pa.OSFile(str(path)) as file:
            file.seek(start)
            with (
                arrow_csv.open_csv(file, *options) as reader,
                ahead(filter(len, reader), self._blocks_ahead) as batches,
            ):
                yield from batches

    @property
    def _blocks_ahead(self) -> int:
        return max(1, min(_AHEAD_BLOCKS, _AHEAD_BYTES // self.block))

    def _options(
        self, skip: int, block: int, **parsing: object
    ) -> tuple[arrow_csv.ReadOptions, arrow_csv.ParseOptions, arrow_csv.ConvertOptions]:
        keys = [str(place) for place in range(self.width)]
        return (
            arrow_csv.ReadOptions(column_names=keys, skip_rows=skip, block_size=block, use_threads=False),
            arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False, **parsing),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
        )
