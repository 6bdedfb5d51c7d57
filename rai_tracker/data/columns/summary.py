"""One row per person, from a log of their orders or visits. Stored models carry this module.

`sql/people.py` does the same in a database.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rai_tracker.data.columns.dates import as_numbers, day_text
from rai_tracker.data.columns.values import Levels, Reading, Values, without_codes
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.files.cells import Cells, recoded

COUNT, RECENCY, SPAN = OWN_COLUMNS = ("number of rows", "days since last row", "days from first to last row")
ROUNDING = 0.5001234
"""Databases add in other orders, so a mean is rounded, and not at a half, where means of prices often lie."""


@dataclass(frozen=True, eq=False)
class People:
    codes: np.ndarray
    """Each row's person, numbered in order of appearance; -1 for a row that has no key."""
    count: int

    @classmethod
    def of(cls, keys: Cells, nobody: Sequence[str] = ()) -> "People":
        """`nobody` holds placeholders, such as the 0 of every guest."""
        keys = without_codes(keys, nobody)
        if keys.holds_numbers:
            numbers = keys.array.to_numpy(zero_copy_only=False)
            codes, distinct = pd.factorize(numbers)
            return cls(codes, len(distinct))
        # Cells that differ only in the spaces around them are one key.
        texts = pc.if_else(pa.array(Reading(kind="number").absent(keys.texts)), None, keys.texts).dictionary_encode()
        return cls(texts.indices.fill_null(-1).to_numpy().astype(np.intp)[keys.codes], len(texts.dictionary))

    def total(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Each person's number of rows, or their sum of `weights`."""
        return np.bincount(self.codes + 1, weights, self.count + 1)[1:]

    def extreme(self, which: np.ufunc, values: np.ndarray) -> np.ndarray:
        """`which` is `np.fmax` or `np.fmin`, which pass over gaps."""
        found = np.full(self.count + 1, np.nan)
        which.at(found, self.codes, values)
        return found[:-1]

    def last_day(self, days: np.ndarray, at_least: float = -np.inf) -> float:
        """The latest day on or after which five people have a row, so that a mistyped date moves nothing."""
        last = np.append(np.fmax(self.extreme(np.fmax, days), at_least), [at_least] * FEWEST_ROWS)
        return float(np.floor(np.partition(last, -FEWEST_ROWS)[-FEWEST_ROWS]))

    def holders(self, values: Levels) -> np.ndarray:
        """How many people have each value."""
        return np.bincount(self.pairs(values.codes, len(values.keys) or 1)[1], minlength=len(values.keys))

    def pairs(self, codes: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each person with each of their codes, in order, and on how many rows. Negative codes are gaps."""
        pairs = (self.codes * size + codes)[(codes >= 0) & (self.codes >= 0)]
        if self.count * size <= 4 * len(pairs):
            rows = np.bincount(pairs)
            pairs = np.flatnonzero(rows)
            return *np.divmod(pairs, size), rows[pairs]
        pairs, rows = np.unique(pairs, return_counts=True)
        return *np.divmod(pairs, size), rows


@dataclass(frozen=True, kw_only=True)
class Part:
    """One column of the summary."""

    name: str
    how: Literal["count", "since", "span", "mean", "latest", "commonest"]
    source: str
    """The log's column. For the count, that is the key."""
    decimals: int = 0
    keys: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """A category's values. The last stands for all others, and a tie goes to the first.

    A mean of a category is the share of the first.
    """

    def codes(self, levels: Levels) -> np.ndarray:
        places = {key: place for place, key in enumerate(self.keys)}
        return recoded([*(places.get(key, len(places) - 1) for key in levels.keys), -1], levels.codes)

    def of(self, people: People, read: Mapping[str, Values], today: float) -> Values:
        if self.how == "count":
            return people.total().astype(float)
        if isinstance(values := read[self.source], Levels):
            if self.how == "commonest":
                return self._commonest(people, values)
            values = np.array([1.0, 0.0, np.nan])[self.codes(values)]
        numbers = as_numbers(values)
        if self.how == "mean":
            gaps, unit = np.isnan(numbers), 10.0**self.decimals
            sums, rows = (
                (people.total(np.where(gaps, 0, numbers)), people.total(~gaps))
                if gaps.any()
                else (people.total(numbers), people.total())
            )
            return np.floor(sums / np.where(rows, rows, np.nan) * unit + ROUNDING) / unit
        last = people.extreme(np.fmax, numbers)
        if self.how == "latest":
            return (
                pd.to_datetime(np.floor(last), unit="D").as_unit("us").to_numpy() if values.dtype.kind == "M" else last
            )
        if self.how == "since":
            return np.maximum(today - np.floor(last), 0)
        return np.floor(last) - np.floor(people.extreme(np.fmin, numbers))

    def _commonest(self, people: People, values: Levels) -> Levels:
        size = len(self.keys)
        person, code, rows = people.pairs(self.codes(values), size)
        best = np.zeros(people.count, np.int64)
        np.maximum.at(best, person, rows * size - code)
        codes = np.where(best > 0, -best % size, -1)
        return Levels(codes, self.keys, self.labels, np.bincount(codes + 1, minlength=size + 1)[1:])


@dataclass(frozen=True, kw_only=True)
class Summary:
    key: str
    parts: tuple[Part, ...]
    readings: dict[str, Reading]
    """Of the log's columns."""
    date: str | None = None
    """The column that says when each row happened."""
    last_day: float = 0.0
    """Of the log that was fitted on, in days since 1970."""
    nobody: tuple[str, ...] = ()
    """Keys that stand for no person."""

    @property
    def counted_from(self) -> str:
        return (
            f"Days count back from {day_text(self.last_day)}, or from the end of a newer log. "
            "The four latest people do not move that end, as their dates may be mistyped."
        )

    @property
    def counts_days(self) -> bool:
        return any(part.how == "since" for part in self.parts)

    def keeping(self, names: Collection[str]) -> "Summary":
        return replace(self, parts=tuple(part for part in self.parts if part.name in names))

    @property
    def sources(self) -> tuple[str, ...]:
        """The log's columns that the parts are made of, but for the key."""
        dates = [self.date] if self.date and self.counts_days else []
        return tuple(dict.fromkeys([*(part.source for part in self.parts if part.how != "count"), *dates]))

    def of(self, people: People, read: Mapping[str, Values]) -> dict[str, Values]:
        today = self.last_day
        if self.date and self.counts_days:
            today = people.last_day(as_numbers(np.asarray(read[self.date])), today)
        return {part.name: part.of(people, read, today) for part in self.parts}


def of_rows(values: Values, rows: np.ndarray) -> Values:
    """The values at these positions, and a gap at -1."""
    if not isinstance(values, Levels):
        return np.append(values, np.array(None if values.dtype.kind == "M" else np.nan, values.dtype))[rows]
    codes = np.append(values.codes, -1)[rows]
    return replace(values, codes=codes, sizes=np.bincount(codes + 1, minlength=len(values.keys) + 1)[1:])
