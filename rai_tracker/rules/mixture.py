"""The rule of a Gaussian mixture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rai_tracker.data.disclosure import FEWEST_ROWS, RARE_VALUE, remembers_rows
from rai_tracker.data.encoding.features import Category, Feature, Number
from rai_tracker.data.encoding.typed import SqlRow, TypedTable, axis_spans
from rai_tracker.rules.fitted import Fitted
from rai_tracker.rules.linear import Linear
from rai_tracker.rules.rule import Rule

_THIN_STEP = 0.25
"""In a column's standard deviations."""
_COARSE_SPREAD = 20
"""Whole numbers that spread less, as ages and ratings do, are coarse already. Rounding would misplace rows."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Mixture(Rule):
    """The most probable Gaussian component."""

    kind = "mixture"
    holds = "each segment's averages and spreads"
    by_component = ("means", "whitening", "log_weights")
    has_probability = True
    means: np.ndarray
    whitening: np.ndarray
    """Per component, the Cholesky factor of its precision: a matrix, or only its diagonal."""
    log_weights: np.ndarray
    """Each includes the log determinant of its factor."""

    @classmethod
    def of_estimator(cls, estimator: Any, table: TypedTable) -> Rule:
        means, whitening = np.array(estimator.means_), estimator.precisions_cholesky_
        clusters, log_weights = np.arange(len(means)), np.log(estimator.weights_)
        if estimator.covariance_type == "tied":  # The covariance cancels, so it need not be given away.
            weights = means @ whitening @ whitening.T
            constants = log_weights - (weights * means).sum(axis=1) / 2
            return Linear(clusters=clusters, weights=weights, offsets=means[:, :0], constants=constants)
        if estimator.covariance_type != "full":
            whitening = np.broadcast_to(whitening.reshape(len(means), -1), means.shape)
        log_weights += np.log(_diagonals(whitening)).sum(axis=1)
        return cls(clusters=clusters, means=means, whitening=whitening, log_weights=log_weights)

    @property
    def reads_groups(self) -> bool:
        return False

    def published(self, fitted: Fitted) -> Self | None:
        (count, width), is_full = self.means.shape, self.whitening.ndim == 3
        is_spherical = not is_full and (self.whitening == self.whitening[:, :1]).all()
        figures = count * width * ((width + 3) / 2 if is_full else 2)
        remembers = not is_spherical and remembers_rows(figures, width, len(fitted.table))
        if remembers or fitted.is_a_row(self.means):
            return None
        rule = self.without_thin_categories(fitted.table.features, fitted.published.features, fitted.sizes.tolist())
        farthest, before = fitted.farthest(self.means), _diagonals(rule.whitening)
        means = fitted.coarse(fitted.moved(rule.means), farthest * fitted.stretch)
        # A row that lies z spreads out changes a variance by z² over the rows.
        squares = np.clip(np.square(farthest * before), 1, np.maximum(fitted.sizes[:, None] / 8, 1))
        if is_spherical:  # All axes share one variance, and so one row's pull.
            whitening = np.exp(fitted.coarse(np.log(before[:, :1]), squares.mean(axis=1, keepdims=True) / 2))
            whitening = whitening.repeat(width, axis=1)
        else:
            whitening = np.exp(fitted.coarse(np.log(before / fitted.stretch), squares / 2))
        # Each component's rows keep their mean affinity.
        spread_out = 1 if is_full else (fitted.variances + np.square(fitted.means - rule.means)) * before**2
        change = (spread_out * (np.square(whitening * fitted.stretch / before) - 1)).sum(axis=1) / 2
        if is_full:
            slopes, variances = rule.whitening / before[:, None], np.square(np.linalg.inv(rule.whitening)).sum(axis=1)
            slopes = fitted.coarse(slopes, (farthest / variances)[:, :, None] / before[:, None])
            whitening = (np.triu(slopes, 1) + np.eye(width)) * whitening[:, None]
        log_weights = fitted.coarse(rule.log_weights + change, 1)
        return replace(self, means=means, whitening=whitening, log_weights=log_weights)

    def affinities(self, table: TypedTable) -> np.ndarray:
        points = table.points
        distances = [self._squares(points, component).sum(axis=1) for component in range(len(self.means))]
        return self.log_weights - np.column_stack(distances) / 2

    def terms(self, table: TypedTable, component: int) -> np.ndarray:
        """An axis's term is the log density of its value, given those of the axes before it."""
        log_diagonal = np.log(_diagonals(self.whitening)[component])
        constant = np.full(len(table), self.log_weights[component] - log_diagonal.sum())
        return np.column_stack([table.by_column(log_diagonal - self._squares(table.points, component) / 2), constant])

    def _squares(self, points: np.ndarray, component: int) -> np.ndarray:
        product = np.matmul if self.whitening.ndim == 3 else np.multiply
        return np.square(product(points - self.means[component], self.whitening[component]))

    def sql(self, row: SqlRow) -> str:
        affinities, query, columns = [], row.query, list(zip(row.features, axis_spans(row.features), strict=True))
        for mean, factor, log_weight in zip(self.means, self.whitening, self.log_weights, strict=True):
            if factor.ndim == 2:
                squares = [f"POWER({row.dot(weights, -mean @ weights)}, 2)" for weights in factor.T]
            else:
                squares = [_squares_sql(row, feature, mean[axes], factor[axes]) for feature, axes in columns]
            affinities.append(f"{query.number(log_weight)} - {query.total(squares)} / 2")
        return self.sql_of_highest(row, affinities)

    def without_thin_categories(self, features: Sequence[Feature], shown: Sequence[Feature], rows: list[int]) -> Self:
        """A full covariance holds the mean row of each category in a component. Of one person, that is their row.

        So this rounds the numbers of a component's thinly held categories, and forgets those of the rare ones.
        A row that holds none of them keeps its affinity. `shown` are the `features` without their rare values,
        and `rows` has each component's size.
        """
        if self.whitening.ndim < 3:
            return self
        axes = [(axis, feature) for feature in features for axis in feature.axes]
        is_indicator = np.array([axis.kind == "indicator" for axis, _ in axes])
        is_coarse = is_indicator | [
            axis.whole and axis.scale < _COARSE_SPREAD and isinstance(f, Number) and not f.transform for axis, f in axes
        ]
        is_unused = np.array([axis.categories == (RARE_VALUE,) for feature in shown for axis in feature.axes])
        offsets, scales = np.array([(axis.offset, axis.scale / (f.weight or 1)) for axis, f in axes]).T
        shares = self.means * scales + offsets
        usual = np.round(shares)
        holders = np.abs(shares - usual) * np.array(rows)[:, None]
        if (self.whitening == self.whitening[0]).all():  # A tied covariance pools the components.
            holders[:] = holders.sum(axis=0)
        means, whitening = self.means.copy(), self.whitening.copy()
        is_thin = is_indicator & (is_unused | ((holders > 0.1) & (holders < FEWEST_ROWS - 0.5)))
        for component in np.flatnonzero(is_thin.any(axis=1)):
            thin, root = is_thin[component], np.linalg.inv(whitening[component])
            covariance = root.T @ root
            # Each axis is a multiple of the thin ones, plus a part that is independent of them.
            slopes = np.linalg.solve(covariance[np.ix_(thin, thin)], covariance[thin]).T
            kept = np.where(is_coarse[:, None], slopes, np.round(slopes / _THIN_STEP) * _THIN_STEP)
            kept[np.ix_(~thin, is_unused[thin])] = 0
            means[component] += (slopes - kept) @ ((usual - shares)[component] / scales)[thin]
            # That is a shear, which leaves the determinant, and so the weight, as it is.
            shear = np.eye(len(axes))
            shear[:, thin] += slopes - kept
            whitening[component] = _triangular(shear.T @ whitening[component])
        return replace(self, means=means, whitening=whitening)


def _squares_sql(row: SqlRow, feature: Feature, mean: np.ndarray, factor: np.ndarray) -> str:
    query = row.query
    if isinstance(feature, Category):
        return query.pick(feature.values_sql(query), np.square((feature.points_by_code - mean) * factor).sum(axis=1))
    return f"POWER({feature.dot_sql(query, factor)} - {query.number(mean @ factor)}, 2)"


def _diagonals(whitening: np.ndarray) -> np.ndarray:
    return np.diagonal(whitening, axis1=1, axis2=2) if whitening.ndim == 3 else whitening


def _triangular(factor: np.ndarray) -> np.ndarray:
    """The upper triangular factor of the same precision, which keeps no trace of the shear."""
    upper = np.linalg.qr(factor[::-1].T).R.T[::-1, ::-1]
    return upper * np.sign(np.diag(upper))
