"""Notes on the columns in use. They are published, so they quote no id and describe no small group."""

from collections.abc import Iterator

import pandas as pd

from rai_tracker.data.columns.choosing import Column
from rai_tracker.data.columns.values import Levels
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.encoding.features import Category


def column_remarks(columns: list[Column], encoder: Encoder) -> Iterator[str]:
    used = [column for column in columns if column.role not in ("dropped", "id")]
    if commas := [repr(column.name) for column in used if column.reading.decimal == ","]:
        yield f"Read with a decimal comma: {', '.join(commas)}."
    for column in used:
        if isinstance(column.values, Levels) and column.values.merged:
            yield f"In {column.name!r}, spellings that differ only in case, spaces or Unicode form are merged."
    for name in dict.fromkeys(cut.column for rule in encoder.rules for cut in rule.cuts if not cut.edge_goes_up):
        yield f"The groups of {name!r} are its quartiles. --bands sets other edges; --categorical keeps each value."
    for feature in encoder.encodings:
        if isinstance(feature, Category) and feature.pool >= 0:
            yield f"In {feature.column!r}, all but the {feature.pool} commonest categories are pooled."


def id_remarks(ids: pd.DataFrame) -> Iterator[str]:
    if len(ids.columns) and (repeats := int(ids.duplicated().sum())):
        count = f"{repeats:,} rows" if repeats >= FEWEST_ROWS else "A few rows"
        yield f"{count} repeat an earlier id ({', '.join(map(repr, ids.columns))}). Every row is kept and counted."
