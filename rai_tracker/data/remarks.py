"""Notes on the columns in use. They are published, so they quote no id and describe no small group."""

import re
import shlex
from collections.abc import Iterator

import numpy as np
import pandas as pd

from rai_tracker.data.columns.choosing import Column
from rai_tracker.data.columns.names import name_words, names_a_code
from rai_tracker.data.columns.scales import NON_ANSWERS, known_scale
from rai_tracker.data.columns.values import Levels, words_flag
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.files.cells import fold
from rai_tracker.data.settings import EVERY_COLUMN

_SMALLEST_NAMED = 5
_RESPONSE_IDS = re.compile(r"(response|respondent)id")
_BOOKKEEPING = re.compile(
    r"(start|end|recorded)date|date(created|modified|started|submitted)|(start|completion)time|status|progress|finished"
    r"|duration(inseconds)?|location(latitude|longitude|accuracy)|ipaddress|distributionchannel|userlanguage|collectorid"
)


def column_remarks(columns: list[Column], encoder: Encoder) -> Iterator[str]:
    used = [column for column in columns if column.role not in ("dropped", "id")]
    if commas := [repr(column.name) for column in used if column.reading.decimal == ","]:
        yield f"Read with a decimal comma: {', '.join(commas)}."
    for column in used:
        values = column.values
        if isinstance(values, Levels) and values.merged:
            shown = [values.labels[code] for code in values.merged if values.sizes[code] >= _SMALLEST_NAMED]
            such = f", such as those of {shown[0]!r}" if shown and column.kind == "category" else ""
            yield f"In {column.name!r}, spellings that differ only in case, spaces or Unicode form are merged{such}."
        if column.clustered and column.kind == "number" and _looks_coded(column):
            flag = f"--categorical {shlex.quote(column.name)}"
            yield f"{column.name!r} is read as a number. If its values are codes, add {flag}."
    yield from _scale_remarks([column for column in used if column.role == "feature"], used)
    yield from _bookkeeping_remarks(columns)
    for name in dict.fromkeys(cut.column for rule in encoder.rules for cut in rule.cuts if not cut.edge_goes_up):
        yield f"The groups of {name!r} are its quartiles. --bands sets other edges; --categorical keeps each value."
    for feature in encoder.encodings:
        if feature.pool >= 0:
            yield f"In {feature.column!r}, all but the {feature.pool} commonest categories are pooled."


def id_remarks(ids: pd.DataFrame) -> Iterator[str]:
    if len(ids.columns) and (repeats := int(ids.duplicated().sum())):
        count = f"{repeats:,} rows" if repeats >= _SMALLEST_NAMED else "A few rows"
        yield f"{count} repeat an earlier id ({', '.join(map(repr, ids.columns))}). Every row is kept and counted."


def _scale_remarks(features: list[Column], used: list[Column]) -> Iterator[str]:
    ordered: dict[tuple[str, ...], list[str]] = {}
    for column in used:
        if column.reading.order:
            ordered.setdefault(column.reading.order, []).append(column.name)
    for order, names in ordered.items():
        yield f"In {_some(names)}, {order[0]!r} to {order[-1]!r} are read as 1 to {len(order)}."
    keys = {column.name: column.values.keys for column in features if isinstance(column.values, Levels)}
    scales = {name: scale for name, words in keys.items() if len(words) < 12 and (scale := known_scale(words))}
    # A question whose extremes nobody chose is on the same scale as its neighbours.
    for scale in sorted(dict.fromkeys(scales.values()), key=len, reverse=True):
        steps = set(map(fold, scale))
        names = [name for name in scales if steps.issuperset(map(fold, scales[name])) or steps.issuperset(keys[name])]
        if not names:
            continue
        scales = {name: other for name, other in scales.items() if name not in names}
        flags = [words_flag("--ordered", EVERY_COLUMN, scale)]
        if any(fold(word) in keys[name] for name in names for word in NON_ANSWERS):
            flags.append(
                words_flag(
                    "--missing", ",".join(names) if not re.search("[,=]", "".join(names)) else EVERY_COLUMN, NON_ANSWERS
                )
            )
        yield f"The answers in {_some(names)} have an order, which is ignored. To use it, add {' '.join(flags)}"


def _bookkeeping_remarks(columns: list[Column]) -> Iterator[str]:
    plain = {column.name: "".join(name_words(column.name)) for column in columns}
    names = [
        column.name for column in columns if column.role == "feature" and _BOOKKEEPING.fullmatch(plain[column.name])
    ]
    if names and any(map(_RESPONSE_IDS.fullmatch, plain.values())):
        yield (
            "The survey tool's own records are clustered on with the answers. To leave them out, add "
            f"--drop {shlex.quote(','.join(names))}"
        )


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:3])) + f" and {len(names) - 3} more" * (len(names) > 3)


def _looks_coded(column: Column) -> bool:
    values = column.values
    if column.reading.order or not names_a_code(column.name) or not isinstance(values, np.ndarray):
        return False
    return bool(((values == np.rint(values)) | np.isnan(values)).all())
