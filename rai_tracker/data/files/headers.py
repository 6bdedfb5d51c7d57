"""Where the columns' names stand among a file's first rows: below titles, over several rows, or nowhere."""

import re
from dataclasses import dataclass
from itertools import compress, pairwise, zip_longest

from rai_tracker.data.files.table import ReadHints, numbered_repeats
from rai_tracker.data.files.text import fold, tidy
from rai_tracker.data.settings import ReadOptions
from rai_tracker.errors import DataError, counted

HEAD_ROWS = 200
_LOOKED_AT = 60
_ZEROS = str.maketrans("123456789", "0" * 9)
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_FILLERS = ("Response", "Open-Ended Response")  # SurveyMonkey's second row, under a question with one answer.
_KEY = re.compile(r"(\b|_)id$", re.IGNORECASE)
Rows = list[list[str]]


@dataclass(frozen=True)
class Header:
    start: int
    rows: int
    names: list[str]

    @property
    def end(self) -> int:
        return self.start + self.rows


def find_header(head: Rows, source: str, options: ReadOptions, hints: ReadHints, notes: list[str]) -> Header:
    filled = {index: places for index, row in enumerate(head) if (places := _filled(row))}
    if not filled:
        raise DataError(f"{source} is empty. Export the table again.")
    rows = options.header_rows
    if rows is None and hints.layout.header_rows == 0:
        rows = None if any(fold(cell) in hints.columns for row in head for cell in row) else 0
    if rows == 0:
        notes.append("There is no header, so the columns are x0, x1 and so on.")
        return Header(min(filled), 0, [f"x{place}" for place in range(len(head[min(filled)]))])
    used = _used(filled)
    main = _main_row(head, filled, used)
    header = _spanning(head, _top(head, main, rows), rows) if rows is not None else _likeliest(head, main, hints)
    if (
        rows is None
        and header.rows == 1
        and len(used) > 1
        and header.start == main
        and _is_data(head, main, filled[main])
    ):
        raise DataError(
            f"Row {main + 1} of {source} looks like data, not like a header. If there is no header, add "
            "--header-rows 0; if this is it, --header-rows 1. Otherwise state the separator with --separator."
        )
    if header.start:
        notes.append(f"Skipped {counted(header.start, 'title or empty row')} above the header.")
    if header.rows > 1:
        notes.append(f"The header spans {header.rows} rows; --header-rows changes that.")
    return header


def _filled(row: list[str]) -> set[int]:
    return {place for place, cell in enumerate(row) if cell.strip()}


def _used(filled: dict[int, set[int]]) -> set[int]:
    """The columns that the table's body fills."""
    body = list(filled.values())[len(filled) // 2 :]
    used = {place for place in set().union(*body) if 4 * sum(place in cells for cells in body) >= len(body)}
    return used or set().union(*body)


def _main_row(head: Rows, filled: dict[int, set[int]], used: set[int]) -> int:
    """The one row that is most like a header."""
    order = list(filled)
    named = used - {min(used)} or used  # A saved index has no heading.
    broad = [index for index in order if 2 * len(filled[index] & used) > len(used) or named <= filled[index]]
    header = broad[0] if broad else order[0]
    complete = next((index for index in broad[:10] if named <= filled[index]), header)
    # A title as wide as the table is told from the header by the gap below it.
    below = [index for index in order if index > complete][:2]
    if len(below) == 2 and below[0] > complete + 1 and used <= filled[below[0]]:
        wordy, then = (not any(_data_like(head, index, filled[index])) for index in below)
        complete = below[0] if wordy and not then else complete
    if complete != header and not any(_data_like(head, complete, filled[complete])):
        header = complete
    return header


def _likeliest(head: Rows, main: int, hints: ReadHints) -> Header:
    """The header with most of a model's columns; among equals, one of several rows if they can be nobody's."""
    single = _spanning(head, main, 1)
    shown = [
        _spanning(head, top, rows) for top in range(max(0, main - 2), main + 1) if (rows := _survey_rows(head, top))
    ]
    headers = [*(header for header in shown if header.end >= main), single]
    if (rows := hints.layout.header_rows) > 1:
        stored = _spanning(head, _top(head, main, rows), rows)
        below = [cell.strip() for row in head[main + 1 : stored.end] for cell in row]
        is_person = any(NUMBER.fullmatch(cell) or fold(cell) in hints.answers for cell in below)
        headers.insert(len(headers) if is_person or stored.end >= len(head) else 0, stored)
    if hints.columns:  # A few new rows say little about where the header is.
        headers += [_spanning(head, top, count) for top in range(main) for count in {1, max(rows, 1)}]
    return max(headers, key=lambda header: len(hints.columns.intersection(map(fold, numbered_repeats(header.names)))))


def _top(head: Rows, main: int, rows: int) -> int:
    """The first of a header's rows. A lone cell above them is a title, unless the header would then reach a person."""
    top = main
    while top > 0 and main - top + 1 < rows + (rows > 1 and _holds_data(head, main)) and _filled(head[top - 1]):
        if len(_filled(head[top - 1])) == 1 and not _holds_data(head, top + rows - 1):
            break
        top -= 1
    return top


def _holds_data(head: Rows, index: int) -> bool:
    places = _filled(head[index]) if index < len(head) else set()
    return bool(places) and 2 * sum(_data_like(head, index, places)) > len(places)


def _spanning(head: Rows, top: int, rows: int) -> Header:
    """A first row that names every column is enough. Otherwise a heading reaches over the blanks to its right."""
    block = [list(map(tidy, row)) for row in head[top : top + rows]]
    columns = [list(cells) for cells in zip_longest(*block, fillvalue="")]
    firsts = [cells[0] for cells in columns if any(cells)]
    if all(firsts) and (len(set(firsts)) == len(firsts) or _is_qualtrics(head, top)):
        return Header(top, rows, [cells[0] for cells in columns])
    for left, cells in pairwise(columns):
        start = next((level for level, cell in enumerate(cells) if cell), 0)
        cells[:start] = left[:start]
    names = [
        " ".join(cell for level, cell in enumerate(cells) if not level or cell not in _FILLERS) for cells in columns
    ]
    return Header(top, rows, list(map(tidy, names)))


def _survey_rows(head: Rows, top: int) -> int:
    """How many rows a survey tool's header has that begins here, or 0."""
    if _is_qualtrics(head, top):
        return 3
    if top + 2 >= len(head) or len(head[top]) != len(head[top + 1]) or len(_filled(head[top])) < 2:
        return 0
    upper, lower = ([cell.strip() for cell in row] for row in head[top : top + 2])
    if upper == lower or any(map(NUMBER.fullmatch, lower)):
        return 0
    # Qualtrics' workbooks have no third row, and spell StartDate out as Start Date.
    echoes = sum(
        fold(one).replace(" ", "") == fold(two).replace(" ", "") != "" for one, two in zip(upper, lower, strict=True)
    )
    if echoes > 1 and "startdate" in (fold(cell) for cell in upper):
        return 2
    body = [row for row in head[top + 2 :] if len(row) == len(upper) and _filled(row)]
    if not body or any(not upper[place] and not lower[place] for place in _filled(body[0]) - {0}):
        return 0
    alone = [place for place in _filled(upper) - _filled(lower) if all(row[place].strip() for row in body)]
    fillers = [
        place
        for place in _filled(upper)
        if lower[place] in _FILLERS and all(row[place] != lower[place] for row in body)
    ]
    spans = _filled(lower) - _filled(upper)
    if fillers:
        return 2 * bool(alone or spans or len(fillers) > 1)
    return 2 * bool(spans and any(_KEY.search(upper[place]) for place in alone))


def _is_qualtrics(head: Rows, top: int) -> bool:
    cells = [cell for row in head[top + 2 : top + 3] for cell in row if cell.strip()]
    return bool(cells) and 2 * sum(bool(re.match(r"""\{\s*["']ImportId""", cell)) for cell in cells) > len(cells)


def _data_like(head: Rows, index: int, places: set[int]) -> list[bool]:
    """Per cell: whether it is a number, or comes again in rows that are no copy of this one."""
    row = head[index]
    columns = list(zip_longest(row, *(other for other in head[index + 1 :] if other != row)))
    return [bool(NUMBER.fullmatch(row[place].strip())) or row[place] in columns[place][1:] for place in places]


def _is_data(head: Rows, index: int, places: set[int]) -> bool:
    """All cells are like data, or most are and hold both numbers and words. A name or a date need not come again."""
    alike = list(compress((head[index][place] for place in places), _data_like(head, index, places)))
    if len(alike) == len(places):
        return not _counts_up(head[index])
    is_mixed = len({bool(NUMBER.fullmatch(cell.strip())) for cell in alike}) == 2
    below = [row for row in head[index + 1 :] if row != head[index]]
    columns = list(zip_longest(head[index], *below[:_LOOKED_AT], fillvalue=""))
    fits = sum(_fits_in(*map(str.strip, columns[place])) for place in places)
    return fits > 0 or (is_mixed and 2 * len(alike) > len(places))


def _fits_in(text: str, *column: str) -> int:
    """1 if the text is like the column's cells, -1 if it stands out as a heading does, and 0 if they do not tell."""
    cells = list(filter(None, column))
    if len(distinct := set(cells)) < 2 or NUMBER.fullmatch(text):  # A tick box's column repeats its heading.
        return 0
    shapes = [shape for shape in map(_shape, distinct) if "0" in shape or "@" in shape]
    if 2 * len(shapes) > len(distinct):
        return 1 if _shape(text) in shapes else -1
    return 1 if text in distinct else -(2 * len(distinct) <= len(cells))


def _shape(text: str) -> str:
    """The same for all ids of one series, dates of one form and e-mail addresses."""
    return "@" if "@" in text else text.translate(_ZEROS)


def _counts_up(row: list[str]) -> bool:
    """Headings such as 0, 1, 2 or a run of years."""
    cells = [cell.strip() for cell in row if cell.strip()]
    return all(map(str.isdecimal, cells)) and all(int(right) - int(left) == 1 for left, right in pairwise(cells))
