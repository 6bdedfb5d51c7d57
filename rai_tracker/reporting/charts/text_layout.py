"""Fits text into a picture. SVG does not wrap, and the reader's font is unknown, so widths are generous guesses."""

import unicodedata
from functools import cache

from rai_tracker.reporting.markup import one_line


@cache
def _ems(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0.0
    if character in "mwMW@%…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character in " iljtfr.,:;'!|()[]{}-/I":
        return 0.35
    return 0.74 if character.isupper() or not character.isascii() else 0.58


def text_width(text: str, size: float = 13) -> float:
    return size * sum(map(_ems, text))


def _fitting(text: str, width: float, size: float) -> int:
    """How many characters fit; at least one."""
    for count, character in enumerate(text):
        width -= size * _ems(character)
        if width < 0:
            return max(count, 1)
    return len(text)


def clipped(text: str, width: float, size: float = 13) -> str:
    """Cut in the middle, as long names tend to differ at their ends and a condition ends with its limit."""
    text = one_line(text)
    if text_width(text, size) <= width:
        return text
    half = (width - size) / 2
    return f"{text[: _fitting(text, half, size)]}…{text[-_fitting(text[::-1], half, size) :]}"


def wrapped(text: str, width: float, size: float = 13, most_lines: int = 4) -> list[str]:
    text, lines = one_line(text), list[str]()
    while len(lines) < most_lines - 1 and (end := _fitting(text, width, size)) < len(text):
        space = text.rfind(" ", end // 2, end + 1)
        end = space if space > 0 else end
        lines.append(text[:end])
        text = text[end:].lstrip()
    return [*lines, clipped(text, width, size)]
