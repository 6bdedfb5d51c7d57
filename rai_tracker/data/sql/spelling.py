"""`fold` in SQL, for the characters that can spell one of a column's categories.

LOWER is trusted with ASCII alone: SQLite's knows nothing else, and PostgreSQL's depends on the locale.
"""

import unicodedata
from collections.abc import Collection, Iterable
from functools import cache
from itertools import groupby

import pyarrow as pa

from rai_tracker.data.files.cells import trimmed
from rai_tracker.data.files.text import fold
from rai_tracker.data.sql.steps import Steps

_NESTED_CALLS = 12
"""SQLite's parser has a short stack."""
_MARK = "\x01"
_SINGLE_SPACES = ((" ", f" {_MARK}"), (f"{_MARK} ", ""), (_MARK, ""))
_SPACES_AND_MARKS = ("Zs", "Zl", "Zp", "Cc", "Cf", "Pd", "Pi", "Pf")
_OTHER_WIDTHS = range(0xFF00, 0xFFF0)


def folded(steps: Steps, column: str, value: str, keys: Collection[str], labels: Iterable[str]) -> str:
    """`labels` are the spellings of the fit, whose characters count however unusual they are."""
    letters = "\n".join(keys)
    known = f" {letters}\n{unicodedata.normalize('NFD', letters)}"
    candidates = _usual_folds() | _folds("".join(labels))
    changes = {old: new for old, new in sorted(candidates.items()) if new in known}
    if steps.dialect.has_translate:
        single = sorted(
            (old for old, new in changes.items() if len(new) <= 1),
            key=lambda old: (not changes[old], not old.isprintable()),
        )
        old, new = "".join(single), "".join(changes.pop(old) for old in single)
        value = f"TRANSLATE({value}, {_written(steps, old)}, {_written(steps, new)})"
    value = f"LOWER({_replaced(steps, column, value, list(changes.items()))})"
    accents = {unicodedata.normalize("NFD", letter): letter for letter in sorted(set(letters))}
    joined = [(parts, accents[parts]) for parts in sorted(accents, key=len, reverse=True) if len(parts) > 1]
    single_spaces = _SINGLE_SPACES * (" " in letters)
    return f"TRIM({_replaced(steps, column, value, [*joined, *single_spaces])})"


def stripped(steps: Steps, value: str, *, inline: bool = False) -> str:
    """All that the thesis's reading does to a spelling. With `inline`, it needs no working column."""
    characters = [" ", *_usual_folds()]
    kept = trimmed(pa.array(characters)).to_pylist()
    spaces = "".join(character for character, rest in zip(characters, kept, strict=True) if not rest)
    return steps.dialect.trim.format(text=value, characters=_written(steps, spaces, inline=inline))


def _folds(characters: Iterable[str]) -> dict[str, str]:
    # Between digits, so that a space is not trimmed away.
    folds = {old: fold(f"0{old}0")[1:-1] for old in characters if not "A" <= old <= "Z"}
    return {old: new for old, new in folds.items() if old != new}


@cache
def _usual_folds() -> dict[str, str]:
    return _folds(
        character
        for code in range(0x10000)
        if (character := chr(code)).casefold() != character
        or unicodedata.category(character) in _SPACES_AND_MARKS
        or code in _OTHER_WIDTHS
    )


def _replaced(steps: Steps, column: str, value: str, changes: list[tuple[str, str]]) -> str:
    for count, (old, new) in enumerate(changes, 1):
        value = f"REPLACE({value}, {_written(steps, old)}, {_written(steps, new)})"
        if not count % _NESTED_CALLS:
            value = steps.let(column, value)
    return value


def _written(steps: Steps, characters: str, *, inline: bool = False) -> str:
    """What cannot be seen is given by its number, so that it survives an editor."""
    if not steps.dialect.character or not characters:
        return steps.text(characters)
    parts: list[str] = []
    for run in ("".join(alike) for _, alike in groupby(characters, str.isprintable)):
        parts += [steps.text(run)] if run.isprintable() else [_by_number(steps, run, inline)]
    return " || ".join(parts)


def _by_number(steps: Steps, characters: str, inline: bool) -> str:
    """A long run is the same for many columns, so it is written once."""
    joined = " || ".join(f"{steps.dialect.character}({ord(character)})" for character in characters)
    return steps.let("blanks", joined) if len(characters) > 1 and not inline else joined
