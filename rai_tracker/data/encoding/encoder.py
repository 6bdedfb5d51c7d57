"""The fitted way from raw rows to points and groups. Stored models carry it, so it needs no file reader."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rai_tracker.data.columns.dates import as_numbers
from rai_tracker.data.columns.values import Levels, Reading, Values, is_missing
from rai_tracker.data.encoding.axis import Axis
from rai_tracker.data.encoding.blocks import Slotted
from rai_tracker.data.encoding.features import Feature
from rai_tracker.data.encoding.groups import Cut, GroupRule
from rai_tracker.data.encoding.transforms import Transform
from rai_tracker.data.files.cells import Cells, find_name, fold, to_arrow
from rai_tracker.data.files.frames import frame_columns, numbered_repeats, unequal_repeats
from rai_tracker.data.files.table import Layout, ReadHints
from rai_tracker.errors import DataError, suggestion

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Encoded:
    points: np.ndarray
    adjustments: dict[str, dict[str, int]]
    """Rows per column whose value was `missing`, or a category `unseen` in training. Zeros are left out."""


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

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        return tuple(axis for feature in self.encodings for axis in feature.axes)

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(feature.column for feature in self.encodings)

    @property
    def kinds(self) -> dict[str, str]:
        return {name: reading.kind for name, reading in self.readings.items()}

    @property
    def sensitive_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for rule in self.rules for column in rule.columns))

    @property
    def hints(self) -> ReadHints:
        words = [key for feature in self.encodings for key in feature.slots]
        words += [word for reading in self.readings.values() for word in (*reading.order, *reading.missing)]
        words += [part for rule in self.rules for key in rule.keys for part in key]
        columns = frozenset(map(fold, (*self.readings, *self.ids, *self.outcomes)))
        return ReadHints(layout=self.layout, columns=columns, answers=frozenset(map(fold, words)) - {""})

    def check_repeats(self, repeated: Iterable[str], source: str) -> None:
        """Of two unequal columns under one heading, the model knows which to read only if its own table had both."""
        for name in repeated:
            if name not in self.layout.repeated and find_name(name, self.readings):
                raise DataError(f"There are two columns named {name!r} in {source}. Rename or remove one.")

    def transform(self, frame: pd.DataFrame | np.ndarray) -> Encoded:
        return self.encode(self.read(frame, self.features))

    def encode(self, values: Mapping[str, Values]) -> Encoded:
        """`transform` for columns that are already read."""
        columns = self.slotted(values)
        points = np.empty((columns.rows, len(self.axes)))
        for span in columns.spans:
            columns.fill(points[span], span)
        return Encoded(points, columns.adjustments)

    def slotted(self, values: Mapping[str, Values]) -> Slotted:
        adjustments: dict[str, dict[str, int]] = {"missing": {}, "unseen": {}}
        numbers: dict[int, np.ndarray] = {}
        indicators: dict[int, np.ndarray] = {}
        start = 0
        for feature in self.encodings:
            column = values[feature.column]
            gaps, unseen = is_missing(column), 0
            if isinstance(column, Levels):
                slots, unseen = feature.place(column)
                (indicators if feature.axes[0].kind == "indicator" else numbers)[start] = slots
            else:
                plain = as_numbers(column)
                numbers[start] = plain if feature.transform is None else feature.transformed(plain)
            for name, count in (("missing", int(np.count_nonzero(gaps))), ("unseen", unseen)):
                if count:
                    adjustments[name][feature.column] = count
            start += len(feature.axes)
        return Slotted(self.encodings, len(gaps), numbers, indicators, adjustments)

    def read(self, frame: pd.DataFrame | np.ndarray, wanted: Iterable[str]) -> dict[str, Values]:
        columns = frame_columns(frame)
        headings = [name for name, _ in columns]
        self.check_repeats(unequal_repeats(headings, lambda place: to_arrow(columns[place][1])), "the table")
        names = numbered_repeats(headings)
        places = {name: names.index(require_column(name, names, "the table")) for name in wanted}
        return {name: self.readings[name].read(Cells(name, to_arrow(columns[at][1]))) for name, at in places.items()}

    def to_dict(self) -> dict[str, Any]:
        return json.loads(json.dumps({"format": FORMAT, **asdict(self)}))

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Encoder:
        if stored.get("format") != FORMAT:
            raise DataError(
                f"This model's encoder has format {stored.get('format')!r}, but this rai_tracker reads format "
                f"{FORMAT}. Upgrade rai_tracker."
            )
        return cls(
            readings={name: Reading(**_frozen(reading)) for name, reading in stored["readings"].items()},
            encodings=tuple(map(_feature, stored["encodings"])),
            rules=tuple(
                GroupRule(**{**_frozen(rule), "cuts": tuple(Cut(**_frozen(cut)) for cut in rule["cuts"])})
                for rule in stored["rules"]
            ),
            ids=tuple(stored["ids"]),
            outcomes=tuple(stored["outcomes"]),
            transforms=stored.get("transforms", {}),
            weights=stored.get("weights", {}),
            layout=Layout(**_frozen(stored.get("layout", {}))),
        )


def _feature(stored: Mapping[str, Any]) -> Feature:
    axes = tuple(Axis(**_frozen(axis)) for axis in stored["axes"])
    transform = stored.get("transform") and Transform(**_frozen(stored["transform"]))
    return Feature(**{**stored, "axes": axes, "transform": transform})


def require_column(name: str, names: list[str], source: str) -> str:
    if (found := find_name(name, names)) is None:
        raise DataError(f"The model needs the column {name!r}, but {source} has none. {suggestion(name, names)}")
    return found


def _frozen(stored: Any) -> Any:
    if isinstance(stored, dict):
        return {name: _frozen(part) for name, part in stored.items()}
    return tuple(map(_frozen, stored)) if isinstance(stored, list) else stored
