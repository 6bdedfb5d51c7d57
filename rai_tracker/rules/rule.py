"""What every kind of rule provides."""

from __future__ import annotations

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from rai_tracker.data.columns.values import Values
from rai_tracker.data.disclosure import remembers_rows
from rai_tracker.data.encoding.features import Feature
from rai_tracker.data.encoding.typed import SqlRow, TypedTable
from rai_tracker.rules.fitted import Fitted

BLOCK_ROWS = 16_384
_NAMED_COLUMNS = 3
_LEAST_SHOWN = 0.005


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule(ABC):
    """A row goes to the component for which it has the highest affinity. All fields are arrays, and are stored."""

    kind: ClassVar[str]
    """Its name in a stored model, and in an algorithm's `rule`."""
    by_component: ClassVar[tuple[str, ...]]
    """The fields that have a line for each component."""
    holds: ClassVar[str] = "a few figures for each segment"
    """For the report's answer on privacy."""
    has_probability: ClassVar[bool] = False
    """Whether the affinities are log probabilities, but for an amount that all components share."""
    clusters: np.ndarray
    """The cluster, as users see it, that each component stands for. Several may share one."""

    @classmethod
    def of_estimator(cls, estimator: Any, table: TypedTable) -> Rule:
        """From an estimator that was fitted to `table`. `clusters` may hold anything: the fit numbers them."""
        raise ValueError(f"no estimator has a rule of the kind {cls.kind}")

    @property
    @abstractmethod
    def reads_groups(self) -> bool:
        """Whether it reads `table.members`, and so needs the sensitive columns to place a row."""

    def columns(self, features: Sequence[Feature]) -> list[str]:
        """Those that decide where a row goes."""
        return [feature.column for feature in features]

    def may_remember(self, features: Sequence[Feature], rows: int) -> bool:
        """Whether it has so many figures for its rows that it may tell a fitted row from a new one, however coarse."""
        read = set(self.columns(features))
        figures = [max(len(feature.axes) - 1, 1) for feature in features if feature.column in read]
        return remembers_rows(len(self.clusters) * sum(figures), len(figures), rows)

    def blind(self) -> Rule | None:
        """For a rule that reads the groups, its form that does without, if it has one."""
        return None

    @abstractmethod
    def published(self, fitted: Fitted) -> Self | None:
        """The rule as it is scored and stored: for `fitted.published`, with every figure too coarse to show one row.

        None if it would give a person away all the same. The model then imitates the labels with another rule.
        """

    @abstractmethod
    def affinities(self, table: TypedTable) -> np.ndarray:
        """Rows by components."""

    @abstractmethod
    def sql(self, row: SqlRow) -> str:
        """The row's cluster. Most kinds write each affinity, and end with `sql_of_highest`."""

    def terms(self, table: TypedTable, component: int) -> np.ndarray:
        """For `why`, a component's affinity as a sum: rows by columns, then groupings, then one constant.

        Each term may be off by an amount that is the same for all components.
        """
        raise NotImplementedError(f"{type(self).__name__} needs `terms`, or a `why` of its own")

    @property
    def tie(self) -> float:
        """Affinities that are no further apart differ by rounding, which a database would do differently."""
        return 1e-11

    def only(self, used: np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[used] for name in ("clusters", *self.by_component)})

    def best(self, affinities: np.ndarray) -> np.ndarray:
        """Each row's component: the first of those that tie for the highest affinity."""
        highest = np.take_along_axis(affinities, affinities.argmax(axis=1, keepdims=True), axis=1)
        return (affinities >= highest - self.tie).argmax(axis=1)

    def sql_of_highest(self, row: SqlRow, affinities: Sequence[str]) -> str:
        """`clusters[best(affinities)]`."""
        query = row.query
        named = [query.let("affinity", affinity) for affinity in affinities]
        enough = query.let("highest", f"{query.greatest(named)} - {query.number(self.tie)}")
        return query.case((f"{own} >= {enough}", str(at)) for own, at in zip(named, self.clusters, strict=True))

    def components(self, table: TypedTable) -> np.ndarray:
        components = np.empty(len(table), np.intp)
        for span, block in table.blocks(BLOCK_ROWS):
            components[span] = self.best(self.affinities(block))
        return components

    def place(self, table: TypedTable) -> np.ndarray:
        """Each row's cluster."""
        return self.clusters.astype(np.int32)[self.components(table)]

    def why(self, table: TypedTable, read: Mapping[str, Values], best: np.ndarray, second: np.ndarray) -> list[str]:
        """The columns that most favour each row's component over the second. With `all else`, they make its lead."""
        leads = self._terms_of(table, best) - self._terms_of(table, second)
        top = np.argsort(-leads[:, :-1], axis=1, kind="stable")[:, :_NAMED_COLUMNS]
        figures = np.take_along_axis(leads, top, axis=1)
        figures[figures < _LEAST_SHOWN] = 0
        columns = [*(feature.column for feature in table.features), *(f"balancing {name}" for name in table.counted)]
        names = np.array(columns, object)[top]
        for place, feature in enumerate(table.features):
            rows, ranks = np.nonzero(top == place)
            names[rows, ranks] += " is " + feature.texts(read[feature.column], rows)
        rest = np.round(leads.sum(axis=1) - figures.sum(axis=1), 2) + 0.0
        return [
            "".join(f"{name} ({figure:+.2f}); " for name, figure in zip(named, parts, strict=True) if figure)
            + f"all else ({other:+.2f})"
            for named, parts, other in zip(names.tolist(), figures.tolist(), rest.tolist(), strict=True)
        ]

    def _terms_of(self, table: TypedTable, components: np.ndarray) -> np.ndarray:
        terms = np.empty((len(table), len(table.columns) + len(table.counted) + 1))
        for component in np.unique(components):
            rows = np.flatnonzero(components == component)
            terms[rows] = self.terms(table.take(rows), component)
        return terms

    def cluster_words(self, features: Sequence[Feature]) -> dict[int, str]:
        """Each cluster's exact conditions, for a rule that is short enough to read."""
        return {}


@cache
def rule_kinds() -> dict[str, type[Rule]]:
    modules = [import_module(f"{__package__}.{m.name}") for m in pkgutil.iter_modules([str(Path(__file__).parent)])]
    classes = (member for module in modules for member in vars(module).values() if isinstance(member, type))
    return {kind.kind: kind for kind in classes if issubclass(kind, Rule) and "kind" in vars(kind)}
