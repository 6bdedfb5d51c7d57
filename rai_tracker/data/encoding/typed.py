"""Rows as algorithms and rules read them: columns that keep their kind and their missing cells, in NumPy and in SQL."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from rai_tracker.data.encoding.features import Category, Feature, Number

if TYPE_CHECKING:
    from rai_tracker.data.sql.query import Query

_BLOCK_BYTES = 2**20


@dataclass(frozen=True, eq=False)
class TypedColumn:
    feature: Feature
    axes: slice
    """Its part of the points."""
    values: np.ndarray
    """A category's codes, negative where missing or unseen; a scale's steps, a number, or a date's days, with NaN."""

    @property
    def kind(self) -> str:
        """`number`, `date`, `scale` or `category`."""
        return self.feature.kind

    @property
    def levels(self) -> int:
        return self.feature.levels

    @property
    def transformed(self) -> np.ndarray:
        """The values after any transform, and neither filled nor scaled."""
        return self.feature.transformed(self.values) if isinstance(self.feature, Number) else self.values

    @property
    def points(self) -> np.ndarray:
        return self.feature.points(self.values)


class TypedTable:
    """The feature columns, and for a rule that reads them, the groups.

    `groups` has each row's code in each grouping, and `counted` the codes of the groups that a rule tells apart.
    """

    def __init__(
        self,
        features: Sequence[Feature],
        values: Sequence[np.ndarray],
        groups: Mapping[str, np.ndarray] | None = None,
        counted: Mapping[str, list[int]] | None = None,
    ) -> None:
        self.features, self.groups, self.counted = tuple(features), groups or {}, counted or {}
        self.columns = tuple(map(TypedColumn, features, axis_spans(features), values))
        self.width = self.columns[-1].axes.stop

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def take(self, rows: np.ndarray | slice) -> TypedTable:
        groups = {name: codes[rows] for name, codes in self.groups.items()}
        return TypedTable(self.features, [column.values[rows] for column in self.columns], groups, self.counted)

    def with_groups(self, groups: Mapping[str, np.ndarray], counted: Mapping[str, list[int]]) -> TypedTable:
        return TypedTable(self.features, [column.values for column in self.columns], groups, counted)

    def blocks(self, height: int) -> Iterator[tuple[slice, TypedTable]]:
        spans = (slice(start, start + height) for start in range(0, len(self), height))
        return ((span, self if height >= len(self) else self.take(span)) for span in spans)

    @property
    def points(self) -> np.ndarray:
        """Rows by axes: the view with gaps filled, numbers scaled and categories as indicators. Made at each call."""
        points, height = np.empty((len(self), self.width)), max(1024, _BLOCK_BYTES // (8 * self.width))
        # In blocks that fit the processor's cache, as each whole column would cross all memory.
        for span in (slice(start, start + height) for start in range(0, len(self), height)):
            for column in self.columns:
                points[span, column.axes] = column.feature.points(column.values[span])
        return points

    def dot(self, weights: np.ndarray) -> np.ndarray:
        """`points @ weights`. A category's terms are looked up, which spares filling and multiplying its indicators."""
        products = self._numbers[1].T @ weights[self._numbers[0]]
        for column in self.columns:
            if isinstance(column.feature, Category):
                products += (column.feature.points_by_code @ weights[column.axes]).take(column.values, axis=0)
        return products

    @cached_property
    def _numbers(self) -> tuple[list[int], np.ndarray]:
        numbers = [column for column in self.columns if isinstance(column.feature, Number)]
        by_axis = np.array([column.points[:, 0] for column in numbers]).reshape(len(numbers), len(self))
        return [column.axes.start for column in numbers], by_axis

    @property
    def members(self) -> np.ndarray:
        """Rows by counted groups, true for a row's own. A group that is new or was too small sets none."""
        blocks = [self.groups[name][:, None] == np.array(groups) for name, groups in self.counted.items()]
        return np.hstack([np.empty((len(self), 0), bool), *blocks])

    def by_column(self, terms: np.ndarray) -> np.ndarray:
        """Rows by axes and then by `members`, summed within each column and each grouping."""
        widths = [*(len(feature.axes) for feature in self.features), *map(len, self.counted.values())]
        return np.add.reduceat(terms, [0, *accumulate(widths[:-1])], axis=1)


@dataclass(frozen=True, eq=False)
class SqlRow:
    """A `TypedTable` of one row in a query."""

    query: Query
    features: Sequence[Feature]
    members: Sequence[str] = ()

    def values(self, column: int) -> str:
        """As `TypedColumn.values`, with NULL for NaN. A column that no rule asks for is not read."""
        return self.features[column].values_sql(self.query)

    def transformed(self, column: int) -> str:
        feature, values = self.features[column], self.values(column)
        return feature.transformed_sql(self.query, values) if isinstance(feature, Number) else values

    def dot(self, weights: np.ndarray, constant: float = 0.0, of_members: Sequence[float] = ()) -> str:
        """`points @ weights + members @ of_members + constant`, with one term for each column."""
        number, columns = self.query.number, zip(self.features, axis_spans(self.features), strict=True)
        terms = [feature.dot_sql(self.query, weights[axes]) for feature, axes in columns if weights[axes].any()]
        terms += [f"{number(weight)} * {member}" for weight, member in zip(of_members, self.members, strict=True)]
        return self.query.total([*terms, number(constant)])


def axis_spans(features: Sequence[Feature]) -> list[slice]:
    ends = accumulate(len(feature.axes) for feature in features)
    return [slice(end - len(feature.axes), end) for feature, end in zip(features, ends, strict=True)]
