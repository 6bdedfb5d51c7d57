"""The rule of a latent class model: a table of points for each answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rai_tracker.data.disclosure import coarse, remembers_rows
from rai_tracker.data.encoding.features import Feature
from rai_tracker.data.encoding.typed import SqlRow, TypedColumn, TypedTable
from rai_tracker.rules.fitted import Fitted
from rai_tracker.rules.rule import Rule

_FARTHEST = 3.0
"""In a class's standard deviations: about how far its farthest row lies, if it is normal."""


def answer_codes(column: TypedColumn, edges: np.ndarray) -> np.ndarray:
    """A category's codes, or the band between `edges` that each number lies in. Negative where there is no answer."""
    if column.kind == "category":
        return column.values
    return np.where(np.isnan(column.values), -1, edges.searchsorted(column.values))


@dataclass(frozen=True, kw_only=True, eq=False)
class Classes(Rule):
    """The most probable class. Each answer gives points, each number its normal density, and a missing cell nothing."""

    kind = "classes"
    by_component = ("log_sizes", "points", "means", "spreads", "slopes", "whitening")
    holds = "each class's shares and averages"
    has_probability = True
    log_sizes: np.ndarray
    answers: np.ndarray
    """The positions of the columns that are read as answers."""
    edges: np.ndarray
    """For each of those that is a number, the edges of its bands, filled up with infinity."""
    points: np.ndarray
    """Classes by those columns by answers. The last two answers stand for unseen and missing, and are 0."""
    numbers: np.ndarray
    """The positions of the columns that are read as numbers, after their transforms."""
    weights: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    origin: np.ndarray
    slopes: np.ndarray
    """Where the classes share a covariance, all that is left of it: the points for each unit of a number."""
    whitening: np.ndarray
    """Where each has its own, the Cholesky factor of its precision. Either applies to rows that have every number."""

    @classmethod
    def of_estimator(cls, estimator: Any, table: TypedTable) -> Rule:
        return estimator.rule_

    @property
    def reads_groups(self) -> bool:
        return False

    def columns(self, features: Sequence[Feature]) -> list[str]:
        return [features[at].column for at in sorted([*self.answers, *self.numbers])]

    def published(self, fitted: Fitted) -> Self | None:
        rows, pooled, width = fitted.sizes, len(fitted.table), len(self.numbers)
        if self.whitening.size and remembers_rows(self.means.size * (width + 3) / 2, width, pooled):
            return None
        counts = rows[:, None, None] * np.exp(self.points)
        # One row changes the log of a count by 1 / count. The prior's part of a count is nobody's.
        points = fitted.coarse(self.points, rows[:, None, None] / np.maximum(counts, 2)) * (self.points != 0)
        spread, farthest = self.spreads.mean(axis=0), _FARTHEST * self.spreads
        for place, at in enumerate(self.numbers):  # One claim among zeros lies much farther out.
            distances = np.abs(fitted.table.columns[at].transformed - self.means[fitted.components, place])
            np.fmax.at(farthest[:, place], fitted.components, distances)
        rule = replace(
            self,
            log_sizes=fitted.coarse(self.log_sizes, 1),
            points=points,
            means=fitted.coarse(self.means, farthest),
            spreads=np.exp(fitted.coarse(np.log(self.spreads), _FARTHEST**2 / 2)),
            origin=coarse(self.origin, (farthest + np.abs(self.means - self.origin)).max(axis=0) / pooled),
        )
        if self.slopes.size:
            return replace(rule, slopes=fitted.coarse(self.slopes, _FARTHEST / spread))
        if self.whitening.size:
            diagonals = np.diagonal(self.whitening, axis1=1, axis2=2)
            whitening = np.triu(fitted.coarse(self.whitening, _FARTHEST * diagonals[:, :, None]), 1)
            diagonals = np.exp(fitted.coarse(np.log(diagonals), _FARTHEST**2 / 2))
            return replace(rule, whitening=whitening + diagonals[:, :, None] * np.eye(len(self.numbers)))
        return rule

    def affinities(self, table: TypedTable) -> np.ndarray:
        numbers = self._numbers(table)
        affinities = self.log_sizes + np.column_stack(
            [self._number_terms(numbers, component).sum(axis=0) for component in range(len(self.clusters))]
        )
        for at, edges, points in zip(self.answers, self.edges, self.points.transpose(1, 2, 0), strict=True):
            affinities += points.take(answer_codes(table.columns[at], edges), axis=0)
        return affinities

    def terms(self, table: TypedTable, component: int) -> np.ndarray:
        terms = np.zeros((len(table), len(table.columns) + len(table.counted) + 1))
        for at, edges, points in zip(self.answers, self.edges, self.points[component], strict=True):
            terms[:, at] = points[answer_codes(table.columns[at], edges)]
        terms[:, self.numbers] = self._number_terms(self._numbers(table), component).T
        terms[:, -1] = self.log_sizes[component]
        return terms

    def _numbers(self, table: TypedTable) -> np.ndarray:
        """Numbers by rows."""
        return np.array([table.columns[at].transformed for at in self.numbers]).reshape(-1, len(table))

    def _number_terms(self, numbers: np.ndarray, component: int) -> np.ndarray:
        means, is_missing = self.means[component, :, None], np.isnan(numbers)
        if self.slopes.size:
            terms = self.slopes[component, :, None] * (numbers - (means + self.origin[:, None]) / 2)
        elif self.whitening.size:
            factor = self.whitening[component]
            terms = np.log(np.diag(factor))[:, None] - np.square(factor.T @ (numbers - means)) / 2
        else:
            return self._independent_terms(numbers, component)
        incomplete = np.flatnonzero(is_missing.any(axis=0))
        terms[:, incomplete] = self._independent_terms(numbers[:, incomplete], component)
        return terms

    def _independent_terms(self, numbers: np.ndarray, component: int) -> np.ndarray:
        means, spreads = self.means[component, :, None], self.spreads[component, :, None]
        terms = -self.weights[:, None] * (np.log(spreads) + np.square((numbers - means) / spreads) / 2)
        return np.where(np.isnan(terms), 0, terms)

    def sql(self, row: SqlRow) -> str:
        query, numbers = row.query, [row.transformed(at) for at in self.numbers]
        codes = [_codes_sql(row, at, edges) for at, edges in zip(self.answers, self.edges, strict=True)]
        affinities = [
            query.total(
                [
                    query.number(self.log_sizes[component]),
                    *map(query.pick, codes, self.points[component]),
                    self._numbers_sql(row, numbers, component),
                ]
            )
            for component in range(len(self.clusters))
        ]
        return self.sql_of_highest(row, affinities)

    def _numbers_sql(self, row: SqlRow, values: list[str], component: int) -> str:
        query, number, means = row.query, row.query.number, self.means[component]
        independent = query.total(
            [
                f"COALESCE({number(-weight)} * ({number(np.log(spread))} "
                f"+ POWER(({value} - {number(mean)}) / {number(spread)}, 2) / 2), 0)"
                for value, weight, mean, spread in zip(
                    values, self.weights, means, self.spreads[component], strict=True
                )
            ]
        )

        def weighted(weights: np.ndarray, origin: np.ndarray) -> str:
            parts = zip(weights, values, origin, strict=True)
            return query.total([f"{number(w)} * ({value} - {number(start)})" for w, value, start in parts if w])

        complete = " AND ".join(f"{value} IS NOT NULL" for value in values)
        if self.slopes.size:
            return query.case([(complete, weighted(self.slopes[component], (means + self.origin) / 2))], independent)
        if self.whitening.size:
            factor = self.whitening[component]
            squares = query.total([f"POWER({weighted(weights, means)}, 2)" for weights in factor.T])
            return query.case([(complete, f"{number(np.log(np.diag(factor)).sum())} - {squares} / 2")], independent)
        return independent


def _codes_sql(row: SqlRow, column: int, edges: np.ndarray) -> str:
    query, feature, value, edges = row.query, row.features[column], row.values(column), edges[np.isfinite(edges)]
    if feature.kind == "category":
        return value
    bands = [(f"{value} <= {query.number(edge)}", str(code)) for code, edge in enumerate(edges)]
    return query.let(feature.column, query.case([(f"{value} IS NULL", "-1"), *bands], str(len(edges))))
