"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from rai_tracker.data.files.cells import cell_text, find_name
from rai_tracker.data.files.headers import HEAD_ROWS, find_header
from rai_tracker.data.files.table import Batch, Layout, ReadHints
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError, suggestion

_BYTES_PER_CELL = 32
_COVER_ROWS = 10
_WITH_COMMA = re.compile(r"\s*-?[\d.]+,\d+\s*")


def workbook_batches(
    path: Path, source: str, options: ReadOptions, hints: ReadHints, notes: list[str]
) -> Iterator[Batch]:
    if zipfile.is_zipfile(path):
        _check_extent(path, source, options)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _choose_sheet(book, source, options.sheet, notes)
            options.check_size(source, rows=sheet.height - HEAD_ROWS, columns=sheet.width)
            grid = sheet.to_python()
            top = sheet.start[0] if sheet.start else 0
    except PasswordError:
        raise DataError(f"{source} is protected by a password. Save a copy without one.") from None
    except CalamineError as error:
        raise DataError(f"{source} is damaged, truncated or no workbook ({error}). Save it again.") from None
    head: list[list[str]] = [[] for _ in range(top)] + [list(map(cell_text, row)) for row in grid[:HEAD_ROWS]]
    header = find_header(head, f"the sheet {sheet.name!r} of {source}", options, hints, notes)
    body = grid[header.end - top :]
    yield Batch(
        names=header.names,
        arrays=[_column([row[place] for row in body]) for place in range(len(header.names))],
        rows=np.arange(len(body)) + header.end + 1,
        layout=Layout(header_rows=header.rows),
    )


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


def _choose_sheet(book: CalamineWorkbook, source: str, wanted: str | None, notes: list[str]) -> CalamineSheet:
    names = book.sheet_names
    if wanted is None:
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible] or names
        sheets = map(book.get_sheet_by_name, shown)
        sheet = next((one for one in sheets if one.height > _COVER_ROWS), None) or book.get_sheet_by_name(shown[0])
    elif name := find_name(str(wanted), names):
        sheet = book.get_sheet_by_name(name)
    else:
        raise DataError(f"--sheet names {wanted!r}, but {source} has no such sheet. {suggestion(str(wanted), names)}")
    others = f", one of {len(names)}; --sheet chooses another" if len(names) > 1 and wanted is None else ""
    notes.append(f"Read the sheet {sheet.name!r}{others}.")
    return sheet


def _check_extent(path: Path, source: str, options: ReadOptions) -> None:
    """One stray cell far away makes a tiny file fill memory, since a sheet is loaded as a full grid."""
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
                if extent:
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(extent[1])))
                    options.check_size(source, unpacked=columns * int(extent[2]) * _BYTES_PER_CELL)
