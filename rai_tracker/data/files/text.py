"""Texts that people take for the same, however they are spelt."""

import unicodedata
from collections.abc import Iterable

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
_QUOTES = str.maketrans("‘’“”–—", "''\"\"--")


def tidy(text: str) -> str:
    """The text as shown: composed accents, single spaces, nothing invisible."""
    return " ".join((text if text.isascii() else unicodedata.normalize("NFC", text.translate(_INVISIBLE))).split())


def fold(text: str) -> str:
    """The same for all spellings that differ only in case, spaces, typographic marks or Unicode form."""
    text = tidy(text).casefold()
    return text if text.isascii() else unicodedata.normalize("NFKC", text).casefold().translate(_QUOTES)


def find_name(given: str, names: Iterable[str]) -> str | None:
    """The name itself, or else the only one that is another spelling of it."""
    names = list(names)
    if given in names:
        return given
    key = fold(given)
    alike = [name for name in names if fold(name) == key]
    return alike[0] if len(alike) == 1 else None
