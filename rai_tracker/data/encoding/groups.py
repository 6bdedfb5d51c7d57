"""How the values of sensitive columns are cut into groups."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from rai_tracker.data.columns.dates import as_numbers, day_text
from rai_tracker.data.columns.values import Levels, Values
from rai_tracker.data.disclosure import FEWEST_ROWS, MISSING, RARE_GROUP, rare_group, shortest_between
from rai_tracker.data.files.cells import cell_text

if TYPE_CHECKING:
    from rai_tracker.data.sql.query import Query


@dataclass(frozen=True, kw_only=True)
class Cut:
    """One column's groups: the bands between `edges`, or without edges each value."""

    column: str
    edges: tuple[float, ...] = ()
    edge_goes_up: bool = True
    is_rounded: bool = False
    """Some edge stands in for a quartile that few people share."""

    def exact_edges(self, values: Values) -> np.ndarray:
        """The table's own values that its groups end at, where the edges are rounded."""
        if not self.is_rounded:
            return np.array(self.edges, float)
        numbers = as_numbers(np.asarray(values))
        return np.array([numbers[numbers <= edge].max(initial=-np.inf) for edge in self.edges])

    def levels(self, values: Values) -> Levels:
        if isinstance(values, Levels):
            return values
        numbers, show = as_numbers(values), day_text if values.dtype.kind == "M" else cell_text
        present = ~np.isnan(numbers)
        if self.edges:
            edges = np.array(self.edges)
            texts = [show(edge) for edge in self.edges]
            over, under = (">=", "<") if self.edge_goes_up else (">", "<=")
            between = "{} to <{}" if self.edge_goes_up else ">{} to {}"
            names = [under + texts[0], *(between.format(*pair) for pair in pairwise(texts)), over + texts[-1]]
            codes = np.searchsorted(edges, numbers, side="right" if self.edge_goes_up else "left")
        else:
            distinct = np.unique(numbers[present])
            names, codes = [show(value) for value in distinct], np.searchsorted(distinct, numbers)
        sizes = np.bincount(codes[present], minlength=len(names))
        return Levels(np.where(present, codes, -1), tuple(names), tuple(names), sizes)

    def place_sql(self, query: Query, keys: Sequence[str]) -> str:
        """The place of a row's group among these `keys`, or -1."""
        column, reading = self.column, query.readings[self.column]
        place = {key: at for at, key in enumerate(keys)}
        if reading.kind == "category":
            return query.codes(
                column, keys, (), lambda read: np.array([place.get(key, -1) for key in (*read.keys, "")])[read.codes]
            )
        value, dtype = query.values(column), "M8[us]" if reading.kind == "date" else "f8"
        tests = {"": f"{value} IS NULL"}
        if self.edges:
            limits = [f"{value} {'<' if self.edge_goes_up else '<='} {query.number(edge)}" for edge in self.edges]
            bands = self.levels(np.empty(0, dtype)).keys
            tests |= dict(zip(bands, [*limits, f"{value} IS NOT NULL"], strict=True))
        else:
            named = [key for key in keys if key and not key.startswith(RARE_GROUP)]
            held = as_numbers(np.array(named, dtype))
            tests |= {key: f"{value} = {query.number(own)}" for key, own in zip(named, held, strict=True)}
        return query.let(column, query.case([(test, str(place.get(key, -1))) for key, test in tests.items()], "-1"))


def fit_cut(column: str, values: Values, bands: tuple[float, ...], max_values: int) -> Cut:
    if bands or isinstance(values, Levels):
        return Cut(column=column, edges=bands)
    numbers = as_numbers(values)
    numbers = numbers[~np.isnan(numbers)]
    if len(np.unique(numbers)) <= max_values:
        return Cut(column=column)
    # The lower neighbour splits the rows as the interpolated quartile does, and reads better.
    quartiles = np.unique(np.quantile(numbers, [0.25, 0.5, 0.75], method="lower"))
    inner = quartiles[quartiles < numbers.max()]
    if not len(inner):  # Three quarters of the rows sit at the maximum.
        return Cut(column=column, edges=(float(numbers.max()),))
    edges = [_nobodys(quartile, numbers) for quartile in inner.tolist()]
    return Cut(column=column, edges=tuple(edges), edge_goes_up=False, is_rounded=edges != inner.tolist())


def _nobodys(quartile: float, numbers: np.ndarray) -> float:
    """A round edge that parts the rows as the quartile does. Between two whole numbers in a row there is none."""
    following = float(numbers[numbers > quartile].min())
    if np.count_nonzero(numbers == quartile) >= FEWEST_ROWS or (quartile.is_integer() and following == quartile + 1):
        return quartile
    return shortest_between(quartile, following, may_be_low=False)


@dataclass(frozen=True, kw_only=True)
class GroupRule:
    """The groups of one column or intersection. A group's key has one part per cut; "" is missing."""

    name: str
    cuts: tuple[Cut, ...]
    keys: tuple[tuple[str, ...], ...] = ()
    labels: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(cut.column for cut in self.cuts)

    def assign(self, values: Mapping[str, Values]) -> tuple[GroupRule, np.ndarray]:
        """This rule with any new groups added after the known ones, and each row's group in it."""
        parts = [cut.levels(values[cut.column]) for cut in self.cuts]
        combined = np.zeros(len(parts[0].codes), np.int64)
        for part in parts:
            size = len(part.keys) + 1
            _, first, combined = np.unique(combined * size + part.codes % size, return_index=True, return_inverse=True)
        position, labels = {key: code for code, key in enumerate(self.keys)}, list(self.labels)
        recode = np.empty(len(first), np.int64)
        for group, row in enumerate(first):
            found = [(part, part.codes[row]) for part in parts]
            key = tuple(part.keys[code] if code >= 0 else "" for part, code in found)
            if key not in position:
                position[key] = len(labels)
                labels.append(" × ".join(part.labels[code] if code >= 0 else MISSING for part, code in found))
            recode[group] = position[key]
        return replace(self, keys=tuple(position), labels=tuple(labels)), recode[combined]

    def known_codes(self, values: Mapping[str, Values]) -> np.ndarray:
        """The index of each row's group as in training, or -1 for a new group."""
        found = self.assign(values)[1]
        return np.where(found < len(self.labels), found, -1)

    def members_sql(self, query: Query, groups: Sequence[int]) -> list[str]:
        """A working column of 1 or 0 for each of these groups."""
        keys = [self.keys[group] for group in groups]
        known = [sorted(set(parts)) for parts in zip(*keys, strict=True)]
        places = [cut.place_sql(query, own) for cut, own in zip(self.cuts, known, strict=True)]
        tests = (
            " AND ".join(f"{at} = {own.index(part)}" for at, own, part in zip(places, known, key, strict=True))
            for key in keys
        )
        return [query.let(self.name, query.case([(test, "1")], "0")) for test in tests]

    def keeping(self, common: Collection[int]) -> GroupRule:
        """With no other group's name. The groups keep their codes."""
        keys, labels = list(self.keys), list(self.labels)
        for code in set(range(len(keys))).difference(common):
            labels[code] = rare_group(code)
            keys[code] = (labels[code],) * len(self.cuts)
        return replace(self, keys=tuple(keys), labels=tuple(labels))
