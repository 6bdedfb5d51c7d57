"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from rai_tracker.data.files.cells import cell_text
from rai_tracker.data.files.headers import HEAD_ROWS, NUMBER, find_header
from rai_tracker.data.files.table import Batch, Layout, ReadHints
from rai_tracker.data.files.text import find_name, fold
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError, counted, suggestion

_BYTES_PER_CELL = 32
_COVER_ROWS = 10
_COVER = re.compile(
    r"(?i)read.?me|instructions|dictionary|code.?book|metadata|^(cover|about|notes?|info|contents|legend|summary)$"
)
Range = tuple[tuple[int, int], tuple[int, int]]
_WITH_COMMA = re.compile(r"\s*-?[\d.]+,\d+\s*")


def workbook_batches(
    path: Path, source: str, options: ReadOptions, hints: ReadHints, notes: list[str]
) -> Iterator[Batch]:
    has_merges = True
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_extent(archive, source, options)
            has_merges = "content.xml" not in archive.namelist()  # Calamine does not give OpenDocument's.
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            load = partial(book.get_sheet_by_name, load_merged_cells=has_merges)
            sheet = _choose_sheet(book, load, source, options.sheet, hints, notes)
            options.check_size(source, rows=sheet.height - HEAD_ROWS, columns=sheet.width)
            grid = sheet.to_python()
            top = sheet.start[0] if sheet.start else 0
            merged = sheet.merged_cell_ranges if has_merges else []
    except PasswordError:
        raise DataError(f"{source} is protected by a password. Save a copy without one.") from None
    except CalamineError as error:
        raise DataError(f"{source} is damaged, truncated or no workbook ({error}). Save it again.") from None
    head: list[list[str]] = [[] for _ in range(top)] + [list(map(cell_text, row)) for row in grid[:HEAD_ROWS]]
    header = find_header(head, f"the sheet {sheet.name!r} of {source}", options, hints, notes)
    _unmerge(grid, [cells for cells in merged if cells[0][0] >= header.end], sheet.start or (0, 0), notes)
    body = grid[header.end - top :]
    yield Batch(
        names=header.names,
        arrays=[_column([row[place] for row in body]) for place in range(len(header.names))],
        rows=np.arange(len(body)) + header.end + 1,
        layout=Layout(header_rows=header.rows),
    )


def _unmerge(grid: list[list[Any]], merged: list[Range], start: tuple[int, int], notes: list[str]) -> None:
    """A cell that is merged down holds for each of its rows. One that spans the table is a heading, and nobody."""
    filled = headings = 0
    for (first, left), (last, right) in merged:
        rows, place = grid[first - start[0] : last - start[0] + 1], left - start[1]
        if not rows or not 0 <= place < len(rows[0]):
            continue
        if 2 * (right - left + 1) > len(rows[0]) > 1 and sum(cell != "" for cell in rows[0]) == 1:
            rows[0][place] = ""
            headings += 1
        for row in rows[1:]:
            if any(cell != "" for cell in row):
                row[place] = rows[0][place]
                filled += 1
    if filled:
        notes.append(f"Filled {counted(filled, 'cell')} with the value that is merged over them.")
    if headings:
        notes.append(f"Skipped {counted(headings, 'heading')} merged across the table.")


def _column(cells: list[object]) -> pa.Array:
    if all(type(cell) in (int, float) or cell == "" for cell in cells):
        return pa.array([None if cell == "" else cell for cell in cells], pa.float64())
    texts = list(map(cell_text, cells))
    if any(map(_WITH_COMMA.fullmatch, texts)):  # Beside a typed 2,5 a true 1.234 must not pass for a thousand.
        texts = [
            f"{text}0" if type(cell) is float and text[-4:-3] == "." else text
            for cell, text in zip(cells, texts, strict=True)
        ]
    return pa.array(texts, pa.string())


def _choose_sheet(
    book: CalamineWorkbook,
    load: Callable[[str], CalamineSheet],
    source: str,
    wanted: str | None,
    hints: ReadHints,
    notes: list[str],
) -> CalamineSheet:
    names = book.sheet_names
    if wanted is None:
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible] or names
        sheets = map(load, shown)
        sheet = max(sheets, key=partial(_promise, hints)) if len(shown) > 1 else next(sheets)
    elif name := find_name(str(wanted), names):
        sheet = load(name)
    else:
        raise DataError(f"--sheet names {wanted!r}, but {source} has no such sheet. {suggestion(str(wanted), names)}")
    others = f", one of {len(names)}; --sheet chooses another" if len(names) > 1 and wanted is None else ""
    notes.append(f"Read the sheet {sheet.name!r}{others}.")
    return sheet


def _promise(hints: ReadHints, sheet: CalamineSheet) -> tuple[int, bool, bool]:
    """A sheet's claim to hold the people: a model's columns, enough rows, and no sign of a cover or a codebook."""
    rows = [[cell for cell in row if cell != ""] for row in sheet.to_python(nrows=HEAD_ROWS)]
    known = max((len(hints.columns.intersection(fold(cell_text(cell)) for cell in row)) for row in rows), default=0)
    wide = [row for row in rows if len(row) > 1]
    words = [cell for row in wide for cell in row if isinstance(cell, str) and not NUMBER.fullmatch(cell)]
    is_prose = len(words) == sum(map(len, wide)) and 2 * len(set(words)) > len(words) and len(wide) < 100
    is_long = sheet.height > _COVER_ROWS
    return known, is_long, is_long and len(wide) > _COVER_ROWS and not is_prose and not _COVER.search(sheet.name)


def _check_extent(archive: zipfile.ZipFile, source: str, options: ReadOptions) -> None:
    """One stray cell far away makes a tiny file fill memory, since a sheet is loaded as a full grid."""
    for member in archive.namelist():
        if member.startswith("xl/worksheets/"):
            with archive.open(member) as sheet:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if extent:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(extent[1])))
                options.check_size(source, unpacked=columns * int(extent[2]) * _BYTES_PER_CELL)
