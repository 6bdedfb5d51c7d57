"""The kinds of feature column. Each has its arithmetic here, in NumPy and in SQL side by side.

Stored models carry this module, so it needs no library but NumPy.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np

from rai_tracker.data.columns.dates import as_numbers, day_text
from rai_tracker.data.columns.values import Levels, Values, count_missing
from rai_tracker.data.disclosure import FEWEST_ROWS, MISSING, OTHER_VALUES, RARE_VALUE, coarse, rounded_median
from rai_tracker.data.files.cells import cell_text, recoded

if TYPE_CHECKING:
    from rai_tracker.data.sql.query import Query

MISSING_CODE, UNSEEN_CODE = -1, -2
"""So a table with a line for each level takes two more lines at its end, and a code indexes it as it is."""
_ORIGIN_ERROR = 1 / 32
"""Of a published mean, in its column's spread, and of a share. Where the points have their origin moves no row."""


@dataclass(frozen=True, kw_only=True)
class Axis:
    """One column of the points. `point * scale + offset` is the table's value, but for a transform or a weight.

    That is the number itself, a date as days since 1970, 1 or 0 for an indicator, or an ordinal's
    index into `categories` (-1 when missing).
    """

    column: str
    kind: Literal["number", "date", "indicator", "ordinal"]
    offset: float = 0.0
    scale: float = 1.0
    categories: tuple[str, ...] = ()
    """The values that set an indicator (several when rare ones are pooled), or an ordinal's values in code order."""
    whole: bool = False
    """Every value of a number was an integer, so rules can say `age > 58` rather than `age > 58.5`."""


@dataclass(frozen=True, kw_only=True)
class Transform:
    """What is done to a number before it is scaled. It keeps the order, so a tree's limits stay in the table's units.

    Its parts apply in this order, and each may be absent.
    """

    bounds: tuple[float, ...] = ()
    """The lowest and the highest value; others are clipped to them."""
    unit: float | None = None
    """Gives asinh(x / unit): a logarithm that also takes zero and negative numbers."""
    knots: tuple[float, ...] = ()
    ranks: tuple[float, ...] = ()
    """The value at each knot. It is linear between knots, and constant beyond them."""

    def apply(self, numbers: np.ndarray) -> np.ndarray:
        if self.bounds:
            numbers = np.clip(numbers, self.bounds[0], self.bounds[1])
        if self.unit is not None:
            numbers = np.arcsinh(numbers / self.unit)
        return (
            np.where(np.isnan(numbers), np.nan, np.interp(numbers, self.knots, self.ranks)) if self.knots else numbers
        )

    def sql(self, query: Query, column: str, value: str) -> str:
        number = query.number
        if self.bounds:
            low, high = map(number, self.bounds)
            value = query.let(column, query.case([(f"{value} < {low}", low), (f"{value} > {high}", high)], value))
        if self.unit is not None:  # Not every database has ASINH.
            size = query.let(column, f"ABS({value}) / {number(self.unit)}")
            value = query.let(column, f"SIGN({value}) * LN({size} + SQRT({size} * {size} + 1))")
        if self.knots:
            knots, ranks = list(map(number, self.knots)), list(map(number, self.ranks))
            slopes = map(number, np.diff(self.ranks) / np.diff(self.knots))
            lines = [
                (f"{value} < {end}", f"({value} - {start}) * {slope} + {rank}")
                for (start, end), slope, rank in zip(pairwise(knots), slopes, ranks, strict=False)
            ]
            first, last = (f"{value} < {knots[0]}", ranks[0]), (f"{value} >= {knots[-1]}", ranks[-1])
            value = query.let(column, query.case([first, *lines, last]))
        return value


@dataclass(frozen=True, kw_only=True)
class Feature(ABC):
    """How one column is encoded. Its *values* keep the missing cells; its *points* have them filled."""

    kind: ClassVar[str]
    column: str
    axes: tuple[Axis, ...]
    weight: float = 1.0
    """Multiplies all of the column's coordinates, last of all."""

    @property
    def levels(self) -> int:
        """How many values a category or a scale can take; 0 for the other kinds."""
        return 0

    @abstractmethod
    def values(self, read: Values) -> np.ndarray: ...

    @abstractmethod
    def values_sql(self, query: Query) -> str: ...

    @abstractmethod
    def points(self, values: np.ndarray) -> np.ndarray:
        """Rows by this feature's axes."""

    @abstractmethod
    def dot_sql(self, query: Query, weights: np.ndarray) -> str:
        """`points @ weights` for one row."""

    @abstractmethod
    def texts(self, read: Values, rows: np.ndarray) -> np.ndarray:
        """These rows' cells, as a `why` shows them."""

    @abstractmethod
    def published(self, read: Values) -> Self:
        """As a stored model may hold it, given the rows that it was fitted on. Its axes keep their places."""


@dataclass(frozen=True, kw_only=True)
class Number(Feature):
    """Its values are in the table's units, with NaN or NULL where missing."""

    kind = "number"
    fill: float = -1.0
    """What stands in for a missing value, in the points."""
    transform: Transform | None = None

    def values(self, read: Values) -> np.ndarray:
        return as_numbers(np.asarray(read))

    def values_sql(self, query: Query) -> str:
        return query.values(self.column)

    def transformed(self, values: np.ndarray) -> np.ndarray:
        return values if self.transform is None else self.transform.apply(values)

    def transformed_sql(self, query: Query, value: str) -> str:
        return value if self.transform is None else self.transform.sql(query, self.column, value)

    def filled(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), self.fill, values)

    def filled_sql(self, query: Query) -> str:
        return query.let(self.column, f"COALESCE({self.values_sql(query)}, {query.number(self.fill)})")

    def coordinates(self, values: np.ndarray) -> np.ndarray:
        [axis] = self.axes
        return (self.transformed(self.filled(values)) - axis.offset) / axis.scale * self.weight

    def points(self, values: np.ndarray) -> np.ndarray:
        return self.coordinates(values)[:, None]

    def dot_sql(self, query: Query, weights: np.ndarray) -> str:
        [axis], value = self.axes, self.transformed_sql(query, self.filled_sql(query))
        coordinate = f"({value} - {query.number(axis.offset)}) * {query.number(self.weight / axis.scale)}"
        return f"{query.number(weights[0])} * {query.let(self.column, coordinate)}"

    def texts(self, read: Values, rows: np.ndarray) -> np.ndarray:
        distinct, codes = np.unique(self.values(read)[rows], return_inverse=True)
        return np.array(["missing" if np.isnan(v) else self.text(v) for v in distinct.tolist()], object)[codes]

    def text(self, value: float) -> str:
        return cell_text(value)

    def published(self, read: Values) -> Self:
        values, [axis] = self.values(read), self.axes
        if np.count_nonzero(~np.isnan(values)) < FEWEST_ROWS:  # Even its median is somebody's, so it is not read.
            return replace(self, axes=(replace(axis, offset=0.0, scale=1.0),), fill=0.0, transform=None, weight=0.0)
        if (axis.offset, axis.scale) == (0, 1):
            return self
        farthest = float(np.abs(self.transformed(self.filled(values)) - axis.offset).max())
        offset = coarse(axis.offset, max(farthest / len(values), _ORIGIN_ERROR * axis.scale))
        doublings = coarse(np.log2(axis.scale), (farthest / axis.scale) ** 2 / (2 * len(values) * np.log(2)))
        axis = replace(axis, offset=float(offset), scale=float(np.exp2(doublings)))
        return replace(self, axes=(axis,), fill=rounded_median(self.fill, values[~np.isnan(values)]))


@dataclass(frozen=True, kw_only=True)
class Date(Number):
    """Its values are days since 1970, in UTC."""

    kind = "date"

    def text(self, value: float) -> str:
        return day_text(value)


@dataclass(frozen=True, kw_only=True)
class Scale(Number):
    """Ordered words, whose values are the steps 1, 2, 3 and so on."""

    kind = "scale"
    words: tuple[str, ...]

    @property
    def levels(self) -> int:
        return len(self.words)

    def text(self, value: float) -> str:
        return self.words[int(value) - 1]


@dataclass(frozen=True, kw_only=True)
class Category(Feature):
    """Its values are codes: a slot, `MISSING_CODE`, or `UNSEEN_CODE` for a new category that has no pool to join."""

    kind = "category"
    slots: dict[str, int]
    """A category's key ("" for missing) to its indicator, or to its ordinal code."""
    pool: int = -1
    """The indicator of the rare categories, which unseen ones join."""

    @property
    def levels(self) -> int:
        return len(self.axes[0].categories) if self.axes[0].kind == "ordinal" else len(self.axes)

    def values(self, read: Values) -> np.ndarray:
        assert isinstance(read, Levels)
        newcomer = self.pool if self.pool >= 0 else UNSEEN_CODE
        return recoded(
            [*(newcomer if slot is None else slot for slot in self._slots_of(read)), MISSING_CODE], read.codes
        )

    def values_sql(self, query: Query) -> str:
        labels = [label for axis in self.axes for label in axis.categories]
        return query.codes(self.column, self.slots, labels, self.values)

    def unseen_rows(self, read: Values) -> int:
        assert isinstance(read, Levels)
        return int(read.sizes[[slot is None for slot in self._slots_of(read)]].sum()) if read.keys else 0

    def _slots_of(self, read: Levels) -> list[int | None]:
        # Codes such as 276 among V57 turn into 276.0 when a batch holds numbers only.
        by_number = {number: slot for key, slot in self.slots.items() if (number := _as_number(key)) is not None}
        return [self.slots.get(key, by_number.get(_as_number(key))) for key in read.keys]  # type: ignore[arg-type]

    @cached_property
    def slot_by_code(self) -> np.ndarray:
        """Where the points put each code; -1 is no slot."""
        return np.array([*range(self.levels), self.pool, self.slots.get("", self.pool)])

    @cached_property
    def points_by_code(self) -> np.ndarray:
        slots = self.slot_by_code[:, None]
        plain = slots if self.axes[0].kind == "ordinal" else slots == np.arange(self.levels)
        return (plain - np.array([axis.offset for axis in self.axes])) * self.weight

    def points(self, values: np.ndarray) -> np.ndarray:
        return self.points_by_code.take(values, axis=0)

    def dot_sql(self, query: Query, weights: np.ndarray) -> str:
        return query.pick(self.values_sql(query), self.points_by_code @ weights)

    def texts(self, read: Values, rows: np.ndarray) -> np.ndarray:
        assert isinstance(read, Levels)
        return np.array([*read.labels, "missing"], object)[read.codes[rows]]

    def published(self, read: Values) -> Self:
        assert isinstance(read, Levels)
        is_common, rows = np.append(read.sizes, count_missing(read)) >= FEWEST_ROWS, len(read.codes)
        keys, labels = (set(compress(names, is_common)) for names in ((*read.keys, ""), (*read.labels, MISSING)))
        kept = self.keeping(keys, labels, rows)
        shares = coarse([axis.offset for axis in self.axes], max(1 / rows, _ORIGIN_ERROR)).tolist()
        return replace(kept, axes=tuple(replace(a, offset=share) for a, share in zip(kept.axes, shares, strict=True)))

    def keeping(self, keys: Collection[str], labels: Collection[str], rows: int) -> Self:
        """With no other category's name. A row that holds one is then placed as a newcomer."""
        axes, pool = [], self.pool
        for axis in self.axes:
            names = [name if name in labels else RARE_VALUE for name in axis.categories]
            axes.append(replace(axis, categories=tuple(names if axis.kind == "ordinal" else dict.fromkeys(names))))
        if pool >= 0 and round(axes[pool].offset * rows) < FEWEST_ROWS:
            pool = -1
        elif pool >= 0 and axes[pool].categories == (RARE_VALUE,):
            axes[pool] = replace(axes[pool], categories=(OTHER_VALUES,))
        slots = {key: slot for key, slot in self.slots.items() if key in keys}
        return replace(self, axes=tuple(axes), slots=slots, pool=pool)


KINDS: dict[str, type[Feature]] = {kind.kind: kind for kind in (Number, Date, Scale, Category)}


def _as_number(key: str) -> float | None:
    try:
        return float(key)
    except ValueError:
        return None
