"""A table's columns as a stored encoder dictates them."""

from dataclasses import replace

from rai_tracker.data.columns.choosing import Column, guessed_column, id_column, unused_column, used_column
from rai_tracker.data.columns.conventions import Conventions
from rai_tracker.data.columns.roles import NamedColumns
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.files.table import Table
from rai_tracker.data.files.text import find_name


def frozen_columns(table: Table, encoder: Encoder, named: NamedColumns, conventions: Conventions) -> list[Column]:
    """The columns under the names, kinds and roles that they had in training."""
    names = list(table.columns)
    readings, features = encoder.raw_readings, encoder.raw_columns(encoder.features)
    trained = {cells.name: name for name, cells in encoder.find(table).items()}
    for name in (*encoder.sensitive_columns, *encoder.outcomes, *encoder.ids):
        if found := find_name(name, names):
            trained[found] = name
        else:
            conventions.notes.append(f"The model's run used the column {name!r}, which is absent here and skipped.")
    columns = []
    for found, cells in table.columns.items():
        name = trained.get(found, found)
        clustered = name in features
        if name in readings:
            reading = conventions.adapt(readings[name], cells)
            column = Column(name=name, cells=cells, kind=reading.kind, reading=reading)
            column = used_column(column, "sensitive" if name in encoder.sensitive_columns else "feature", clustered)
        elif found in named.sensitive or name in encoder.outcomes or found in named.outcomes:
            literal = any(reading.literal for reading in encoder.readings.values())
            column = replace(guessed_column(cells, named, conventions, literal), name=name)
            column = used_column(column, "outcome", False)
        elif name in encoder.ids or found in named.ids:
            column = replace(id_column(cells), name=name)
        else:
            column = unused_column(cells, conventions, "not used by the model")
        columns.append(replace(column, role="sensitive") if found in named.sensitive else column)
    return columns
