"""CSV and its relatives, streamed as text cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from rai_tracker.data.files.body import is_cut_short, is_footnote
from rai_tracker.data.files.cells import as_text, holds_character
from rai_tracker.data.files.headers import HEAD_ROWS, Header, find_header
from rai_tracker.data.files.separators import find_separator, is_aligned, single_spaced
from rai_tracker.data.files.table import Batch, Layout, ReadHints
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError, counted

_HEAD_CHARACTERS = 2**21


def delimited_batches(
    path: Path, encoding: str, scratch: Path, source: str, options: ReadOptions, hints: ReadHints, notes: list[str]
) -> Iterator[Batch]:
    lines = _first_lines(path)
    if broken := next((number for number, line in enumerate(lines, 1) if "\0" in line), None):
        raise DataError(
            f"In {source}, line {broken} holds a NUL character, so it is damaged or not a text table. "
            "Save it as CSV, xlsx or Parquet, or state its --encoding."
        )
    separator = find_separator(lines, options.separator, hints)
    notes.append(f"Columns are separated by {separator!r}.")
    if separator == " " and is_aligned(lines):
        path = single_spaced(path, scratch / "single-spaced")
        lines = _first_lines(path)
    reader = csv.reader(lines, delimiter=separator)
    head, ends = [], [0]
    try:
        for row in islice(reader, HEAD_ROWS):
            head.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        raise _open_quote(source, len(head) + 1) from None
    if head and re.fullmatch("sep=.", lines[0].strip("\n")):  # Excel's own hint.
        head[0] = []
    options.check_size(source, columns=max(map(len, head), default=0))
    header = find_header(head, source, options, hints, notes)
    names, body = header.names, head[header.end :]
    lengths = Counter(len(row) for row in body if any(map(str.strip, row)))
    if not lengths:
        raise DataError(f"{source} has a header but no rows. Export the table again.")
    # Some programs end only the header, or only the rows, with a separator.
    width = lengths.most_common(1)[0][0]
    quoted = _quotes_texts(lines[ends[header.start] :], separator)
    is_r_table = quoted or (separator in " \t" and body[0][:1] == ["1"])
    if is_r_table and width == len(names) + 1 and any(row[-1] for row in body if len(row) == width):
        names = ["", *names]  # R gives its row names no heading.
    if any(names[width:]) or any(any(row[len(names) :]) for row in body):
        width = len(names)
    header = replace(header, names=(names + [""] * width)[:width])
    block = max(2**21, 64 * max(map(len, lines)))
    quoted &= not hints.layout.as_is
    layout = Layout(encoding=encoding, header_rows=header.rows, separator=separator, quoted=quoted)
    yield from _body(path, source, header, layout, ends[header.end], block, notes)


def _quotes_texts(lines: list[str], separator: str) -> bool:
    """Whether every heading is in quotes, and so is something in most rows."""
    is_quoted = re.fullmatch(rf'("[^"]*"[{re.escape(separator)}\n])+', lines[0])
    return bool(is_quoted) and 2 * sum('"' in line for line in lines[1:]) > len(lines) - 1


def _first_lines(path: Path) -> list[str]:
    lines, room = list[str](), _HEAD_CHARACTERS
    with path.open(encoding="utf-8-sig") as file:
        while len(lines) < 2 * HEAD_ROWS and (line := file.readline(room)):
            lines.append(line)
            room -= len(line)
    return lines


def _body(
    path: Path, source: str, header: Header, layout: Layout, skip: int, block: int, notes: list[str]
) -> Iterator[Batch]:
    odd: dict[int, list[str]] = {}
    names, above, separator = header.names, header.end, layout.separator or ","

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[above + row.number - skip] = next(csv.reader([row.text[:50_000]], delimiter=separator), [])
        return "skip" if len(odd) < 10_000 else "error"

    last, last_filled, final_cell = above, above, ""
    keys = [str(place) for place in range(len(names))]
    reading = arrow_csv.ReadOptions(column_names=keys, skip_rows=skip, block_size=block, use_threads=False)
    parsing = arrow_csv.ParseOptions(
        delimiter=separator, ignore_empty_lines=False, newlines_in_values=True, invalid_row_handler=set_aside
    )
    texts = arrow_csv.ConvertOptions(
        column_types=dict.fromkeys(keys, pa.string()),
        check_utf8=False,
        null_values=["NA"],
        strings_can_be_null=layout.quoted,
        quoted_strings_can_be_null=False,
    )
    try:
        with pa.OSFile(str(path)) as file, arrow_csv.open_csv(file, reading, parsing, texts) as parts:
            for part in filter(len, parts):
                arrays, aside = part.columns, odd.copy()  # The parser goes on adding later rows.
                rows = np.arange(last + 1, last + 1 + len(part) + len(aside))
                rows = rows[~np.isin(rows, list(aside))][: len(part)]
                last, final_cell = int(rows[-1]), arrays[-1][-1].as_py() or ""
                filled = (at for at in reversed(range(len(part))) if any(cells[at].as_py() for cells in arrays))
                last_filled = next((int(rows[at]) for at in filled), last_filled)
                _refuse_ragged({row: cells for row, cells in aside.items() if row < last_filled}, source, len(names))
                _refuse_swallowed_rows(arrays, rows, separator, source)
                yield Batch(names=names, arrays=arrays, rows=rows, layout=layout)
    except pa.ArrowInvalid:
        _refuse_ragged(odd, source, len(names))
        raise _open_quote(source, last + 1) from None
    foot = [row for row, cells in odd.items() if is_footnote(cells, min(odd) > last_filled + 1) and len(cells) < 3]
    foot = [row for row in foot if not is_cut_short(odd[row])]
    _refuse_ragged({row: cells for row, cells in odd.items() if row not in foot}, source, len(names))
    if odd:
        notes.append(f"Skipped {counted(len(odd), 'blank line or footnote')}.")
    elif _ends_inside_quotes(path, final_cell):
        raise _open_quote(source, last)


def _refuse_ragged(odd: dict[int, list[str]], source: str, width: int) -> None:
    for row, cells in odd.items():
        if any(map(str.strip, cells)):
            raise DataError(
                f"In {source}, row {row} has {counted(len(cells), 'cell')}, but the header has {width}. The file may "
                "be truncated, or a cell lacks its quotes. Correct that row, or state the separator with --separator."
            )


def _refuse_swallowed_rows(arrays: list[pa.Array], rows: np.ndarray, separator: str, source: str) -> None:
    """Two stray quotes in one column make a single cell of the rows between them, separators and all."""
    for array in map(as_text, arrays):
        if holds_character(array, "\n"):
            signs = pc.count_substring(array, separator).to_numpy()
            signs = signs - pc.count_substring(array, f"{separator} ").to_numpy()  # As in prose.
            swallowed = (signs > 2) & (signs == (len(arrays) - 1) * pc.count_substring(array, "\n").to_numpy())
            if swallowed.any():
                raise DataError(
                    f"In {source}, a quote in row {rows[swallowed][0]} runs on over the next rows. Close or remove it."
                )


def _ends_inside_quotes(path: Path, final_cell: str) -> bool:
    """Arrow takes everything after an unclosed quote in the last column for one cell."""
    opened = ('"' + final_cell.replace('"', '""')).encode()
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(opened)))
        return bool(final_cell.strip('"')) and file.read() == opened


def _open_quote(source: str, row: int) -> DataError:
    return DataError(
        f"In {source}, a quote in or after row {row} is never closed, or a cell is far too long. "
        "The file may be truncated: correct it, or export it again."
    )
