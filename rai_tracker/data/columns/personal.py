"""Columns that say who someone is, rather than what they are like: names, addresses and contact details."""

import re

import numpy as np
import pyarrow.compute as pc

from rai_tracker.data.columns.names import PERSON, name_words
from rai_tracker.data.columns.values import Levels, Values
from rai_tracker.data.files.cells import Cells

_PEOPLE = (
    f"{PERSON}|first|last|given|family|middle|maiden|full|sur|fore|nick|birth|christian|legal|preferred|f|l|recipient"
    "|contact|owner|holder|mother|father|parent|spouse|child|manager|doctor|teacher|defendant"
)
_NAMES, _ADDRESSES, _CONTACTS = "people's names", "addresses", "contact details or personal numbers"
# Each is matched against a heading's last words, written together.
_CERTAIN = {
    _NAMES: rf"({_PEOPLE})s?names?|(vor|nach|familien|geburts)name|prenom|nomdefamille|apellidos?|cognome|sobrenome"
    r"|(voor|achter)naam|(for|efter|etter)(namn|navn)|nazwisko",
    _ADDRESSES: r"(street|home|postal|mailing|billing|shipping)address|addressline|streetname",
}
_LIKELY = {
    _ADDRESSES: r"address|addr|street|adresse?|anschrift|strasse|direccion|indirizzo|endereco",
    _CONTACTS: r"e?mail|(tele|cell|mobile)?phone|mobile|tel|telefono?|fax|ssn|socialsecurity|passport|iban|login",
}
_BARE_NAME = re.compile(r"names?|first|last|nom|nombre|nome|naam|navn|namn|initials")
_SUFFIXES = ("no", "nr", "num", "number")
_SHAPES = {
    _CONTACTS: r"^([^@\s]+@[^@\s]+\.\w+|\+\d[\d ().-]{7,}|\(\d{3}\) ?\d{3}-\d{4}"
    r"|\d{3}-\d{2,3}-\d{4}|(\d{1,3}\.){3}\d{1,3})$",
    _ADDRESSES: r"(?i)^\d+\w? .*\b(st|street|rd|road|ave|avenue|lane|ln|drive|blvd)\b|(stra(ss|ß)e|str\.|weg) \d",
}
_MANY = 10


def personal_details(cells: Cells, values: Values) -> str | None:
    """What the column holds, if it is such a one. An `address` that is urban or rural is an ordinary category."""
    words = name_words(cells.name)
    words = words[:-1] if len(words) > 1 and words[-1] in _SUFFIXES else words
    endings = ["".join(words[start:]) for start in range(len(words))]

    def named(patterns: dict[str, str]) -> str | None:
        return next(
            (what for what, pattern in patterns.items() if any(re.fullmatch(pattern, end) for end in endings)), None
        )

    if not isinstance(values, Levels):
        if values.dtype.kind != "f" or named(_LIKELY) != _CONTACTS:
            return None
        numbers = values[~np.isnan(values)]
        return _CONTACTS if ((numbers >= 1e6) & (numbers == np.rint(numbers))).mean() > 0.9 else None
    distinct = len(values.keys)
    if distinct > 2 and (what := named(_CERTAIN)):
        return what
    if distinct < _MANY:
        return None
    is_bare_name = bool(endings and _BARE_NAME.fullmatch(endings[0]))
    if what := _NAMES if is_bare_name else named(_LIKELY):
        return what
    texts = cells.texts[:200]
    return next(
        (
            what
            for what, shape in _SHAPES.items()
            if pc.match_substring_regex(texts, shape).true_count > 0.8 * len(texts)
        ),
        None,
    )
