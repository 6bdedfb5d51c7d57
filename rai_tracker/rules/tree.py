"""The rule of a small tree, whose words and SQL are the rule itself."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rai_tracker.data.columns.dates import day_text
from rai_tracker.data.columns.values import Values
from rai_tracker.data.disclosure import FEWEST_ROWS, MISSING, shortest_between
from rai_tracker.data.encoding.features import Category, Feature, Number, Scale
from rai_tracker.data.encoding.typed import SqlRow, TypedTable, axis_spans
from rai_tracker.data.files.cells import cell_text
from rai_tracker.rules.fitted import Fitted
from rai_tracker.rules.rule import Rule


@dataclass(frozen=True, kw_only=True)
class Range:
    """`above < value <= at_most`, and the rows without a value if `missing`."""

    column: str
    is_date: bool
    above: float = -math.inf
    at_most: float = math.inf
    missing: bool = False

    def within(self, wider: "Range") -> "Range":
        return replace(self, above=max(self.above, wider.above), at_most=min(self.at_most, wider.at_most))

    def __str__(self) -> str:
        if self.above >= self.at_most:
            return f"{self.column} is missing"
        written = day_text if self.is_date else cell_text
        if self.above == -math.inf and self.at_most == math.inf:
            return f"{self.column} is not missing"
        if self.above == -math.inf:
            text = f"{self.column} <= {written(self.at_most)}"
        elif self.at_most == math.inf:
            text = f"{self.column} > {written(self.above)}"
        else:
            text = f"{written(self.above)} < {self.column} <= {written(self.at_most)}"
        return f"{text} (or missing)" if self.missing else text


@dataclass(frozen=True)
class _Between:
    """`above < value <= at_most`, in the table's units, once a gap is filled."""

    feature: Number
    above: float
    at_most: float

    def sql(self, row: SqlRow) -> str:
        value, sides = self.feature.filled_sql(row.query), ((">", self.above), ("<=", self.at_most))
        return " AND ".join(f"{value} {sign} {row.query.number(limit)}" for sign, limit in sides if np.isfinite(limit))

    def __str__(self) -> str:
        feature, above, at_most = self.feature, self.above, self.at_most
        missing, is_date = above < feature.fill <= at_most, feature.kind == "date"
        if isinstance(feature, Scale):
            words = [word for step, word in enumerate(feature.words, 1) if above < step <= at_most]
            return _listed(feature.column, words + ["missing"] * missing)
        return str(Range(column=feature.column, is_date=is_date, above=above, at_most=at_most, missing=missing))


@dataclass(frozen=True)
class _Among:
    feature: Category
    passes: np.ndarray
    """By code."""

    def sql(self, row: SqlRow) -> str:
        codes = np.flatnonzero(np.roll(self.passes, 2)) - 2
        return f"{self.feature.values_sql(row.query)} IN ({', '.join(map(str, codes)) or 'NULL'})"

    def __str__(self) -> str:
        """Names the side without the categories that have no slot, as those cannot be listed."""
        feature = self.feature
        slots = {*feature.slots.values(), feature.pool}
        passing, failing = (
            sorted(slots & set(feature.slot_by_code[side].tolist())) for side in (self.passes, ~self.passes)
        )
        negation = "not " * (feature.pool in passing and (feature.pool < 0 or len(passing) > 1))
        return _listed(feature.column, list(map(self._name, failing if negation else passing)), negation)

    def _name(self, slot: int) -> str:
        feature, first = self.feature, self.feature.axes[0]
        if slot == feature.pool:
            return "rare or missing" if feature.slots.get("", slot) == slot else "rare"
        name = first.categories[slot] if first.kind == "ordinal" else feature.axes[slot].categories[0]
        return "missing" if name == MISSING else name


@dataclass(frozen=True, kw_only=True, eq=False)
class Tree(Rule):
    """The leaf whose conditions a row meets. Each leaf is a box, `above < point <= at_most`; they fill the space."""

    kind = "tree"
    holds = "the limits in its rules"
    by_component = ("above", "at_most", "above_value", "at_most_value")
    axes: np.ndarray
    """The axes that some condition reads. The other arrays are leaves by these axes, and infinite where open."""
    above: np.ndarray
    at_most: np.ndarray
    above_value: np.ndarray
    at_most_value: np.ndarray
    """The same two limits in the table's units, on the axis of a number or date, once it is published."""

    @classmethod
    def of_estimator(cls, estimator: Any, table: TypedTable) -> Self:
        tree = estimator.tree_
        splits, is_leaf = np.flatnonzero(tree.left >= 0), tree.left < 0
        axes, places = np.unique(tree.axis[splits], return_inverse=True)
        above, at_most = (np.full((len(is_leaf), len(axes)), end) for end in (-np.inf, np.inf))
        for node, place in zip(splits, places, strict=True):
            children = [tree.left[node], tree.right[node]]
            above[children], at_most[children] = above[node], at_most[node]
            at_most[children[0], place] = above[children[1], place] = tree.threshold[node]
        above, at_most, leaves = above[is_leaf], at_most[is_leaf], np.arange(is_leaf.sum())
        return cls(clusters=leaves, axes=axes, above=above, at_most=at_most, above_value=above, at_most_value=at_most)

    @property
    def reads_groups(self) -> bool:
        return False

    def published(self, fitted: Fitted) -> Self:
        """Each limit becomes a round figure between the values on its two sides."""
        grown = np.array([self.above, self.at_most])
        points, values = grown.copy(), grown.copy()
        for at, places, own_axes in self._read(fitted.table.features):
            column, shown = fitted.table.columns[at], fitted.published.features[at]
            for place, axis in zip(places, own_axes, strict=True):
                for threshold in np.unique(grown[..., place][np.isfinite(grown[..., place])]):
                    same = grown[..., place] == threshold
                    if isinstance(shown, Number):
                        limit = _round_limit(shown, column.values, column.points[:, 0] <= threshold)
                        values[same, place], points[same, place] = limit, shown.coordinates(np.array(limit))
                    elif isinstance(column.feature, Category) and isinstance(shown, Category):
                        is_low, after = column.feature.points_by_code[:, axis] <= threshold, shown.points_by_code
                        halfway = (after[is_low, axis].max() + after[~is_low, axis].min()) / 2
                        values[same, place] = points[same, place] = halfway
        return replace(self, above=points[0], at_most=points[1], above_value=values[0], at_most_value=values[1])

    def columns(self, features: Sequence[Feature]) -> list[str]:
        return [features[at].column for at, _, _ in self._read(features)]

    def may_remember(self, features: Sequence[Feature], rows: int) -> bool:
        return False

    def _read(self, features: Sequence[Feature]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each feature that is asked about: its position, its places in `axes`, and those among its own axes."""
        for at, span in enumerate(axis_spans(features)):
            if len(places := np.flatnonzero((span.start <= self.axes) & (self.axes < span.stop))):
                yield at, places, self.axes[places] - span.start

    def affinities(self, table: TypedTable) -> np.ndarray:
        """1 for the row's own leaf, and minus the squared distance to each other leaf."""
        read, leaves = np.empty((len(self.axes), len(table))), []
        for at, places, own_axes in self._read(table.features):
            read[places] = table.columns[at].points[:, own_axes].T
        for above, at_most in zip(self.above[:, :, None], self.at_most[:, :, None], strict=True):
            is_inside = ((above < read) & (read <= at_most)).all(axis=0)
            leaves.append(is_inside - np.square(read - read.clip(above, at_most)).sum(axis=0))
        return np.column_stack(leaves)

    def _conditions(self, features: Sequence[Feature]) -> list[list[_Between | _Among]]:
        leaves: list[list[_Between | _Among]] = [[] for _ in self.clusters]
        for at, places, own_axes in self._read(features):
            feature, is_open = features[at], np.isinf(self.above[:, places]) & np.isinf(self.at_most[:, places])
            for leaf in np.flatnonzero(~is_open.all(axis=1)):
                if isinstance(feature, Category):
                    points = feature.points_by_code[:, own_axes]
                    passes = (self.above[leaf, places] < points) & (points <= self.at_most[leaf, places])
                    leaves[leaf].append(_Among(feature, passes.all(axis=1)))
                elif isinstance(feature, Number):
                    limits = (float(side[leaf, places[0]]) for side in (self.above_value, self.at_most_value))
                    leaves[leaf].append(_Between(feature, *limits))
        return leaves

    def sql(self, row: SqlRow) -> str:
        """Only the columns that the conditions name are read."""
        tests = [" AND ".join(part.sql(row) for part in leaf) for leaf in self._conditions(row.features)[:-1]]
        *earlier, last = map(str, self.clusters)
        return row.query.case(zip(tests, earlier, strict=True), last)

    def _leaf_words(self, features: Sequence[Feature]) -> list[str]:
        return [" and ".join(map(str, leaf)) or "all rows" for leaf in self._conditions(features)]

    def why(self, table: TypedTable, read: Mapping[str, Values], best: np.ndarray, second: np.ndarray) -> list[str]:
        return np.array(self._leaf_words(table.features), object)[best].tolist()

    def cluster_words(self, features: Sequence[Feature]) -> dict[int, str]:
        leaves: dict[int, list[str]] = {}
        for cluster, words in sorted(zip(self.clusters.tolist(), self._leaf_words(features), strict=True)):
            leaves.setdefault(cluster, []).append(words)
        return {cluster: "; or ".join(words) for cluster, words in leaves.items()}


def _round_limit(feature: Number, values: np.ndarray, is_low: np.ndarray) -> float:
    numbers = feature.filled(values)
    if feature.transform and (ends := feature.transform.bounds or feature.transform.knots):
        numbers = numbers.clip(ends[0], ends[-1])  # Beyond these, all values have one point.
    low, high = float(numbers[is_low].max()), float(numbers[~is_low].min())
    if low.is_integer() and high - low == 1 and np.count_nonzero(numbers == low) >= FEWEST_ROWS:
        return low
    margin = (high - low) / 4  # New rows fall a little beyond the fitted ones.
    return shortest_between(low + margin, high - margin, may_be_low=False)


def _listed(column: str, names: list[str], negation: str = "") -> str:
    return f"{column} is {negation}{names[0]}" if len(names) == 1 else f"{column} {negation}in {{{', '.join(names)}}}"
