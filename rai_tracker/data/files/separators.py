"""Which character divides a text file's columns."""

import re
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from rai_tracker.data.files.numerals import parse_both_ways
from rai_tracker.data.files.table import ReadHints
from rai_tracker.data.files.text import fold
from rai_tracker.errors import DataError

_USUAL = "\t;|,"
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_QUOTED = re.compile(r'"(?<![^,;\t|\n]")(?:[^"]|"")*"')  # The quote comes first, as that is searched for quickly.
_WORD = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
_DATE = re.compile(
    r"\d[-/.]\d+[-/.]\d+ \d+:|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b.*\d\d|^\d+ \d\d? \d+$", re.I
)


def find_separator(lines: list[str], given: str | None, hints: ReadHints) -> str:
    if given:
        return _given_separator(given)
    separator = max(_USUAL, key=partial(_table_rows, lines))
    stored = hints.layout.separator
    if stored and stored not in _USUAL and _table_rows(lines, stored) > 0:
        cells = (cell.strip('"\n') for line in lines for cell in line.split(separator))
        if not any(fold(cell) in hints.columns for cell in cells) and (stored != " " or _words(lines)):
            return stored
    return " " if lines and separator not in lines[0] and _is_spaced(lines) else separator


def is_aligned(lines: list[str]) -> bool:
    """Whether runs of spaces pad the columns, rather than stand around empty cells."""
    return bool(_words(lines)) and any(re.search(r"^ |  |\t| $", line) for line in lines)


def single_spaced(path: Path, target: Path) -> Path:
    with path.open(encoding="utf-8-sig") as file, target.open("w", encoding="utf-8") as copy:
        copy.writelines(" ".join(_WORD.findall(line)) + "\n" for line in file)
    return target


def _words(lines: list[str]) -> list[list[str]]:
    """The words of each line below the first, if all have as many and the first has that many or one fewer."""
    first, *rows = [_WORD.findall(line) for line in lines if line.strip()] or [[]]
    rows = rows or [first]
    return (
        rows if len({len(row) for row in rows}) == 1 and len(rows[0]) - len(first) in (0, 1) and len(first) > 1 else []
    )


def _is_spaced(lines: list[str]) -> bool:
    """A column of numbers among the words of every line, where the lines are no single number, date or category."""
    rows = _words(lines)
    whole = [" ".join(row) for row in rows]
    if 2 * len(set(whole)) <= len(whole) or _all_numbers(whole):
        return False
    if len(rows[0]) <= 4 and all(map(_DATE.search, whole)):
        return False
    return any(_all_numbers(list(column)) for column in zip(*rows, strict=True))


def _all_numbers(texts: list[str]) -> bool:
    return bool(np.isfinite(parse_both_ways(texts)).mean(axis=1).max() > 0.9)


def _given_separator(given: str) -> str:
    separator = _NAMED.get(given.lower(), given)
    if len(separator.encode()) != 1 or separator in '"\r\n\0':
        raise DataError(f"--separator must be one character such as ';' or one of {', '.join(_NAMED)}, not {given!r}.")
    return separator


def _table_rows(lines: list[str], separator: str) -> int:
    """The longest run of equally wide rows. Unlike a decimal comma, the true separator divides the header too."""
    text = _QUOTED.sub("x", "".join(lines)).replace(", ", " ")  # As in prose.
    widths = [line.count(separator) for line in text.split("\n") if line.strip()]
    if 2 * widths.count(0) >= len(widths) and separator != ",":
        return -1
    return max((len(list(run)) for width, run in groupby(widths) if width), default=0)
