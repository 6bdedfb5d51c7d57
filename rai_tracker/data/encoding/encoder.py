"""The fitted way from raw rows to points and groups. Stored models carry it, so it needs no file reader."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import TypeAdapter

from rai_tracker.data.columns.summary import People, Summary, of_rows
from rai_tracker.data.columns.values import Levels, Reading, Values, count_missing, is_missing
from rai_tracker.data.encoding.features import KINDS, Axis, Category, Feature
from rai_tracker.data.encoding.groups import GroupRule
from rai_tracker.data.encoding.typed import TypedTable
from rai_tracker.data.files.cells import Cells
from rai_tracker.data.files.frames import as_frame, frame_batch
from rai_tracker.data.files.options import option_columns
from rai_tracker.data.files.table import Layout, ReadHints, Table
from rai_tracker.data.files.text import find_name, fold
from rai_tracker.errors import DataError, suggestion


@dataclass(frozen=True, kw_only=True)
class Encoder:
    readings: dict[str, Reading]
    """How each feature and sensitive column is read."""
    encodings: tuple[Feature, ...]
    rules: tuple[GroupRule, ...] = ()
    ids: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    transforms: dict[str, str] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)
    """With `transforms`, what the user asked for. The features hold what was made of it."""
    layout: Layout = field(default_factory=Layout)
    answers: tuple[str, ...] = ()
    """A row with no value in any of these columns is in no cluster. Without any, every row is placed."""
    summary: Summary | None = None
    """Where the rows are a log, how it becomes one row per person. All other fields are then about that row."""

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        return tuple(axis for feature in self.encodings for axis in feature.axes)

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(feature.column for feature in self.encodings)

    @property
    def required(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.features + self.answers))

    @property
    def raw_readings(self) -> dict[str, Reading]:
        """Of the table as the user has it."""
        if self.summary is None:
            return self.readings
        return {name: self.summary.readings[name] for name in self.summary.keeping(self.readings).sources}

    def raw_columns(self, names: Collection[str]) -> tuple[str, ...]:
        """The columns that are read to make these."""
        if self.summary is None or not names:
            return tuple(names)
        return (self.summary.key, *self.summary.keeping(names).sources)

    @property
    def sensitive_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for rule in self.rules for column in rule.columns))

    @cached_property
    def hints(self) -> ReadHints:
        words = [key for feature in self.encodings if isinstance(feature, Category) for key in feature.slots]
        words += [word for reading in self.raw_readings.values() for word in (*reading.order, *reading.missing)]
        words += [part for rule in self.rules for key in rule.keys for part in key]
        columns = frozenset(map(fold, (*self.inputs(self.readings), *self.ids, *self.outcomes)))
        return ReadHints(layout=self.layout, columns=columns, answers=frozenset(map(fold, words)) - {""})

    def inputs(self, columns: Iterable[str]) -> list[str]:
        """What a table must have for these columns: for a summary its sources, and for an option its question."""
        questions = self.layout.questions
        return list(dict.fromkeys(questions.get(name, name) for name in self.raw_columns(list(columns))))

    def find(self, table: Table, optional: Iterable[str] = ()) -> dict[str, Cells]:
        """The inputs that a table must have, and those of the `optional` columns that it has."""
        # Of two unequal columns under one heading, the model knows which to read only if its own table had both.
        for name in table.layout.repeated:
            if name not in self.layout.repeated and find_name(name, self.inputs(self.readings)):
                raise DataError(f"There are two columns named {name!r} in {table.source}. Rename or remove one.")
        required, names = self.inputs(self.required), table.columns
        found = {column: own for column in (*required, *self.inputs(optional)) if (own := find_name(column, names))}
        if absent := [column for column in required if column not in found]:
            hint = suggestion(absent[0], [name for name in names if name not in found.values()])
            needed = ", ".join(map(repr, absent))
            raise DataError(f"The model needs {needed}, which {table.source} lacks. {hint}".strip())
        return {column: table.columns[own] for column, own in found.items()}

    def encode(self, read: Mapping[str, Values]) -> TypedTable:
        return TypedTable(self.encodings, [feature.values(read[feature.column]) for feature in self.encodings])

    def adjustments(self, read: Mapping[str, Values]) -> dict[str, dict[str, int]]:
        """Rows per column whose value is `missing`, or a category `unseen` in training. Zeros are left out."""
        missing = {name: count_missing(read[name]) for name in self.features}
        unseen = {f.column: f.unseen_rows(read[f.column]) for f in self.encodings if isinstance(f, Category)}
        return {"missing": +Counter(missing), "unseen": +Counter(unseen)}

    def read_again(self, table: pd.DataFrame) -> dict[str, Values]:
        """The features of a `Dataset.table`, whose categories have kept only their labels."""
        read: dict[str, Values] = {}
        for name in self.features:
            if not isinstance((column := table[name].array), pd.Categorical):
                read[name] = table[name].to_numpy()
                continue
            labels, codes = tuple(column.categories), column.codes
            sizes = np.bincount(codes.astype(np.intp) + 1, minlength=len(labels) + 1)[1:]
            read[name] = Levels(codes, self.keys_of(name, labels), labels, sizes)
        return read

    def keys_of(self, column: str, labels: Sequence[str]) -> tuple[str, ...]:
        """Labels are written with a decimal point, whatever the file had."""
        levels = replace(self.readings[column], decimal=".").read(Cells(column, pa.array(labels, pa.string())))
        assert isinstance(levels, Levels)
        return tuple(levels.keys[code] if code >= 0 else "" for code in levels.codes)

    def read(self, frame: Any, optional: Iterable[str] = ()) -> dict[str, Values]:
        """A value for each row. In a log, that is its person's."""
        table = frame_batch(as_frame(frame)).table("the table", self.hints, [])
        values, people = self.read_cells(self.find(table, optional))
        return values if people is None else {name: of_rows(own, people.codes) for name, own in values.items()}

    def read_cells(
        self, inputs: Mapping[str, Cells], read: Callable[[Reading, Cells], Values] = Reading.read
    ) -> tuple[dict[str, Values], People | None]:
        """All that these inputs give: a value for each row, or in a log for each of its people."""
        cells = {**inputs, **option_columns(inputs, self.layout.options)}
        values = {name: read(reading, cells[name]) for name, reading in self.raw_readings.items() if name in cells}
        if self.summary is None:
            return values, None
        people = People.of(cells[self.summary.key], self.summary.nobody)
        given = [name for name in self.readings if cells.keys() >= set(self.raw_columns([name]))]
        return self.summary.keeping(given).of(people, values), people

    def unanswered(self, read: Mapping[str, Values]) -> np.ndarray | None:
        """The rows that have none of the `answers`, or None where there is no such row."""
        return without_any(read[name] for name in self.answers)

    def to_dict(self) -> dict[str, Any]:
        encodings = [
            _adapter(type(feature)).dump_python(feature) | {"kind": feature.kind} for feature in self.encodings
        ]
        return _adapter(Encoder).dump_python(self, exclude={"encodings"}) | {"encodings": encodings}

    @staticmethod
    def from_dict(stored: Mapping[str, Any]) -> Encoder:
        encodings = [_adapter(KINDS[feature["kind"]]).validate_python(feature) for feature in stored["encodings"]]
        return _adapter(Encoder).validate_python({**stored, "encodings": encodings})


_adapter = cache(TypeAdapter)


def without_any(columns: Iterable[Values]) -> np.ndarray | None:
    gaps = None
    for values in columns:
        if not (gaps := is_missing(values) & (True if gaps is None else gaps)).any():
            return None
    return gaps
