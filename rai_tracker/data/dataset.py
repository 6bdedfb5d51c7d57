"""A table made ready for clustering and scoring."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from rai_tracker.data.cache import DerivedCache
from rai_tracker.data.columns.dates import as_numbers
from rai_tracker.data.columns.summary import of_rows
from rai_tracker.data.columns.values import Levels, Values
from rai_tracker.data.disclosure import FEWEST_ROWS, MASKED
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.encoding.features import Axis
from rai_tracker.data.encoding.groups import GroupRule
from rai_tracker.data.encoding.typed import TypedTable
from rai_tracker.data.files.text import fold
from rai_tracker.data.settings import Space

T = TypeVar("T")
_DROPPED_BITS = 20


@dataclass(frozen=True, kw_only=True, eq=False)
class Grouping:
    """The groups of one sensitive column, or of an intersection such as `sex*race`."""

    name: str
    columns: tuple[str, ...]
    labels: tuple[str, ...]
    codes: np.ndarray
    """Each row's index into `labels`."""
    counted: np.ndarray
    """Per label: whether the whole table has enough of its rows for the group metrics."""

    @property
    def counted_codes(self) -> np.ndarray:
        """`codes`, with -1 for the rows of groups that are too small to count."""
        return np.where(self.counted[self.codes], self.codes, -1)

    @property
    def applies(self) -> bool:
        return int(self.counted.sum()) >= 2


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    points: np.ndarray
    """Rows by axes, float64 and C-ordered: `typed.points`, the space that clusters are scored in."""
    axes: tuple[Axis, ...]
    table: pd.DataFrame
    """The feature, sensitive and outcome columns: float64 with NaN, datetime64, or categorical text with NaN."""
    features: tuple[str, ...]
    outcomes: tuple[str, ...]
    groupings: tuple[Grouping, ...]
    encoder: Encoder
    space: Space
    data_id: str
    draw_order: np.ndarray
    """A seeded permutation. Every sample takes the rows that rank lowest, so smaller samples lie inside larger ones."""
    natural: np.ndarray | None = None
    """Each row's natural segment: all 0 where no gap was found, and None where the test was not made."""
    spiked: tuple[str, ...] = ()
    """Number columns with a gap of their own, beside one common value. The test for gaps leaves them out."""
    people: np.ndarray | None = None
    """Each row's person, where one has several rows. Clusters are then fitted to all rows and judged `by_person`."""
    cache: DerivedCache = field(default_factory=DerivedCache, repr=False)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def audited(self) -> tuple[Grouping, ...]:
        """The groupings that have two or more groups large enough to compare."""
        return tuple(grouping for grouping in self.groupings if grouping.applies)

    @property
    def counted_groups(self) -> dict[str, list[int]]:
        """Per audited grouping, the codes of the groups that count."""
        return {grouping.name: np.flatnonzero(grouping.counted).tolist() for grouping in self.audited}

    @cached_property
    def typed(self) -> TypedTable:
        """The features, with their kinds and their missing cells."""
        return self.typed_by(self.encoder)

    def typed_by(self, encoder: Encoder) -> TypedTable:
        return encoder.encode(encoder.read_again(self.table))

    def with_groups(self, table: TypedTable) -> TypedTable:
        """`table` holds these rows."""
        return table.with_groups({grouping.name: grouping.codes for grouping in self.audited}, self.counted_groups)

    @cached_property
    def published_encoder(self) -> Encoder:
        """The encoder as a stored model may hold it: with no rare value, and with coarse means and spreads."""
        read = {name: self._once_a_person(values) for name, values in self.encoder.read_again(self.table).items()}
        groupings = self.by_person.groupings
        common = {g.name: np.flatnonzero(np.bincount(g.codes) >= FEWEST_ROWS).tolist() for g in groupings}
        return replace(
            self.encoder,
            encodings=tuple(feature.published(read[feature.column]) for feature in self.encoder.encodings),
            rules=tuple(rule.keeping(common.get(rule.name, ())) for rule in self.encoder.rules),
        )

    def _once_a_person(self, values: Values) -> Values:
        """One number of each person, or each of their categories once."""
        if not isinstance(values, Levels):
            return values[self.person_rows]
        if self.people is None:
            masked = [code for code, key in enumerate(values.keys) if key.startswith(MASKED)]
            return of_rows(values, np.flatnonzero(~np.isin(values.codes, masked))) if masked else values
        held = np.unique(self.people * (size := len(values.keys) + 1) + values.codes + 1) % size
        return replace(values, codes=held - 1, sizes=np.bincount(held, minlength=size)[1:])

    @cached_property
    def published(self) -> TypedTable:
        """The features as a stored model reads them."""
        return self.typed_by(self.published_encoder)

    def numbers(self, column: str) -> np.ndarray:
        """A number column, or a date column as days since 1970; NaN where missing."""
        return as_numbers(self.table[column].to_numpy())

    def derive(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(self, *arguments)`, remembered for all trials in this process."""
        return self.cache.get((compute, arguments), lambda: compute(self, *arguments))

    def take(self, rows: np.ndarray) -> Dataset:
        """These rows, with their groups, in the same space."""
        return replace(
            self,
            points=self.points[rows],
            table=self.table.take(rows).reset_index(drop=True),
            groupings=tuple(replace(grouping, codes=grouping.codes[rows]) for grouping in self.groupings),
            draw_order=self.draw_order[rows],
            natural=None if self.natural is None else self.natural[rows],
            people=None,
            cache=DerivedCache(),
        )

    @cached_property
    def person_rows(self) -> np.ndarray | slice:
        """The ascending positions of one drawn row of each person."""
        return slice(None) if self.people is None else one_row_each(self.people, self.draw_order)

    @property
    def by_person(self) -> Dataset:
        """One row of each person: what tests, intervals, resampling and all that is published rest on."""
        return self if self.people is None else self._by_person

    @cached_property
    def _by_person(self) -> Dataset:
        return self.take(np.asarray(self.person_rows))

    def drawn_rows(self, count: int | None) -> np.ndarray | None:
        """The ascending positions of a sample of `count` rows, or None when that would be all of them."""
        if count is None or count >= len(self):
            return None
        return np.sort(np.argpartition(self.draw_order, count)[:count])

    @cached_property
    def sample_rows(self) -> np.ndarray | None:
        return self.drawn_rows(self.space.sample_rows)

    @property
    def sample(self) -> Dataset:
        """The fixed sample for pair metrics, trees and refits: the whole table unless it is large."""
        return self if self.sample_rows is None else self._sample

    @cached_property
    def _sample(self) -> Dataset:
        assert self.sample_rows is not None
        return self.take(self.sample_rows)


def one_row_each(people: np.ndarray, draw_order: np.ndarray) -> np.ndarray:
    drawn = np.argsort(draw_order)
    return np.sort(drawn[np.unique(people[drawn], return_index=True)[1]])


def data_id(values: Mapping[str, Values], roles: Mapping[str, str], rules: Iterable[GroupRule]) -> str:
    """Equal for the same values in the same roles, however they were saved."""
    columns = sorted((fold(name), roles[name], _digest(column)) for name, column in values.items())
    groupings = sorted(
        sorted((fold(c.column), _digest(c.exact_edges(values[c.column])), c.edge_goes_up) for c in rule.cuts)
        for rule in rules
    )
    return hashlib.sha256(json.dumps([columns, groupings]).encode()).hexdigest()[:32]


def _digest(values: Values) -> str:
    if isinstance(values, Levels):
        head, body = json.dumps(values.keys), values.codes.astype("<i1" if len(values.keys) < 128 else "<i4")
    elif values.dtype.kind == "M":
        head, body = "date", values.astype("datetime64[us]").astype("<i8")
    else:
        head, body = "number", _rounded(values)
    digest = hashlib.sha256(head.encode())
    digest.update(body.data)
    return digest.hexdigest()


def _rounded(numbers: np.ndarray) -> np.ndarray:
    """Whole numbers exactly, fractions to about ten digits: spreadsheets and parsers disagree on the last ones."""
    numbers = numbers + 0.0  # One pattern for both zeros, and below for all NaNs.
    numbers[np.isnan(numbers)] = np.inf
    bits, whole = numbers.view(np.int64), numbers == np.rint(numbers)
    if not whole.all():
        bits = np.where(whole, bits, (bits + (1 << _DROPPED_BITS - 1)) & -(1 << _DROPPED_BITS))
    return bits.astype("<i8", copy=False)
