"""Figures and lists as findings and reports write them."""

import math
import re
from collections.abc import Sequence
from itertools import takewhile

_WORD = re.compile(r"[^\W_]+|.", re.DOTALL)


def listed(names: Sequence[str], most: int = 8) -> str:
    """`a, b and c`, or `a, b and 5 more`."""
    parts = [*names[:most], f"{len(names) - most} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def percent(share: float) -> str:
    """Never 0% for someone, nor 100% for not quite everyone."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share < 1 else f"{share:.0%}"


def rounded_down(number: float) -> str:
    """Two decimals for a figure that is said to be under a limit, and must not round up to it."""
    return f"{math.floor(number * 100 + 1e-9) / 100:.2f}"


def beside(number: float, *bounds: float, decimals: int = 2) -> str:
    """With as many more decimals as keep the figure on its own side of each bound."""
    while decimals < 9 and any((round(number, decimals) < b) != (number < b - 1e-9) for b in bounds):
        decimals += 1
    return f"{number:.{decimals}f}"


def shortened(name: str, most: int = 40, among: Sequence[str] = ()) -> str:
    """A name for a narrow place. If others `among` which it stands would read the same, it keeps what differs."""
    if len(name) <= most:
        return name
    short = f"{name[: most - 15]}...{name[-12:]}"
    if not (twins := [other for other in among if other != name and shortened(other, most) == short]):
        return short
    words = [_WORD.findall(text) for text in (name, *twins)]
    start, end = _shared(words), _shared([own[::-1] for own in words])
    own = "".join(words[0][start : max(len(words[0]) - end, start + 1)]).strip()
    return f"...{own[: most - 6]}..."


def _shared(texts: list[list[str]]) -> int:
    """The number of words that they all begin with."""
    return sum(1 for _ in takewhile(lambda words: len(set(words)) == 1, zip(*texts, strict=False)))


def with_short_names(text: str, names: Sequence[str]) -> str:
    for name in sorted(names, key=len, reverse=True):
        text = text.replace(name, shortened(name, among=names))
    return text


def group_phrase(column: str, label: str) -> str:
    """`sex=F`, or for a band of numbers `age >= 65`."""
    band = re.match(r"([<>]=?)(.+)", label)
    return f"{column} {band[1]} {band[2]}" if band else f"{column}={label}"
