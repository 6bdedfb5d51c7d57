"""The one fit that absorbs the differences between estimators."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.cluster import HDBSCAN
from sklearn.mixture import GaussianMixture

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.clustering import Clustering, numbered_by_size
from rai_tracker.algorithms.estimators.hdbscan import FastHDBSCAN
from rai_tracker.algorithms.estimators.mixture import FastGaussianMixture
from rai_tracker.algorithms.nearest import nearest_drawn
from rai_tracker.algorithms.publishing import exact_rule
from rai_tracker.algorithms.rows import Rows
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.encoding.typed import TypedTable
from rai_tracker.data.own_columns import seen_as
from rai_tracker.rules.rule import Rule

_PREDICTED_ROWS = 10_000
_FASTER = {HDBSCAN: FastHDBSCAN, GaussianMixture: FastGaussianMixture}
"""Configs name scikit-learn's own classes, and a stored sweep continues only under the names that it began with."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    estimator: Any
    raw_labels: Callable[[], np.ndarray]
    """Gives every row's label in the estimator's own numbering, which a fit with a rule seldom needs."""
    labels: np.ndarray
    """What `rule` gives, or without one the estimator's, numbered by falling size."""
    rule: Rule | None
    """The estimator's own, as it is published, for the table's `published` columns. None if it has no exact one."""
    fitted_rows: int


@dataclass(frozen=True, eq=False)
class Candidate:
    """An algorithm with its parameters settled."""

    algorithm: Algorithm
    params: dict[str, Any]
    seed: int = 0

    def estimator(self) -> Any:
        """A fresh estimator. Any `random_state` left open, also inside a pipeline, gets the run's seed."""
        return deepcopy(self._unfitted)  # Many times as fast as `clone`, and a trial asks thirteen times.

    @cached_property
    def _unfitted(self) -> Any:
        estimator = clone(self.algorithm.estimator).set_params(**self.params)
        if faster := _FASTER.get(type(estimator)):
            estimator = faster(**estimator.get_params())
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unseeded, self.seed))

    def fit(self, dataset: Dataset) -> Fit:
        seen, estimator, drawn, of_drawn, raw = self._fitted(dataset)
        table, published = seen.typed, seen.published
        if self.algorithm.places_with_groups:
            table, published = seen.with_groups(table), seen.with_groups(published)
        if rule := self._own_rule(estimator, table):
            judged = drawn if dataset.people is None else dataset.person_rows
            own = of_drawn if judged is drawn else raw()[judged]
            rule = exact_rule(rule, table.take(judged), published.take(judged), own)
        placed = rule.place(published) if rule else raw()
        labels = numbered_by_size(placed)
        if rule:
            rule = rule.only(np.flatnonzero(np.isin(rule.clusters, placed)))
            rule = replace(rule, clusters=np.array([labels[np.argmax(placed == cluster)] for cluster in rule.clusters]))
        return Fit(estimator=estimator, raw_labels=raw, labels=labels, rule=rule, fitted_rows=len(of_drawn))

    def refit(
        self, dataset: Dataset, positions: np.ndarray | None = None, start: np.ndarray | None = None
    ) -> np.ndarray:
        """The labels of a fit to `dataset.take(positions)`, which shares its work with others to the dataset.

        An estimator that names a `refit_table` is given rows of that, and their labels in `start`.
        """
        return numbered_by_size(self._fitted(dataset, positions, start)[-1]())

    def _fitted(
        self, dataset: Dataset, positions: np.ndarray | None = None, start: np.ndarray | None = None
    ) -> tuple[Dataset, Any, np.ndarray | slice, np.ndarray, Callable[[], np.ndarray]]:
        """The dataset as the algorithm sees it, the estimator, its sample of rows, their labels, and all."""
        Rows.of(dataset.sample).table.turn_to(self.algorithm.name)
        dataset = seen_as(dataset, self.algorithm.columns)
        estimator, cap = self.estimator(), self.algorithm.max_rows
        rows = np.arange(len(dataset)) if positions is None else positions
        table = None
        if positions is not None and hasattr(estimator, "refit_table"):
            table = dataset.derive(estimator.refit_table)
        is_whole = cap is None or cap >= len(rows)
        drawn = slice(None) if is_whole else np.sort(np.argpartition(dataset.draw_order[rows], cap or 0)[:cap])
        # A search visits poor settings on purpose; their scores say more than hundreds of warnings would.
        with warnings.catch_warnings(action="ignore"):
            of_drawn = _fit_labels(estimator, self.algorithm, dataset, table, start, rows[drawn])

        @cache
        def of_all() -> np.ndarray:
            others, raw = np.delete(np.arange(len(rows)), drawn), np.empty(len(rows), dtype=np.int64)
            raw[drawn] = of_drawn
            if len(others):
                with warnings.catch_warnings(action="ignore"):
                    raw[others] = _placed(estimator, self.algorithm, dataset, rows[others], rows[drawn], of_drawn)
            return raw

        return dataset, estimator, drawn, of_drawn, of_all

    def _own_rule(self, estimator: Any, table: TypedTable) -> Rule | None:
        if (kind := self.algorithm.own_rule) is None:
            return None
        try:
            rule = kind.of_estimator(estimator, table)
            rule.affinities(table.take(slice(1)))
        except (AttributeError, ValueError):  # A pipeline or a subclass keeps other attributes, or in another space.
            return None
        return rule

    def clustering(self, dataset: Dataset, labels: np.ndarray) -> Clustering:
        refit = None if self.algorithm.is_tied_to(len(dataset)) else self.refit
        return Clustering(dataset=dataset, labels=labels, refit=refit, seed=self.seed)


def sensitive_features(algorithm: Algorithm, dataset: Dataset) -> np.ndarray | pd.DataFrame:
    """One column per audited grouping: its codes, or its labels for a `table` algorithm. Tiny groups are NaN."""
    if algorithm.input == "table":
        return pd.DataFrame({g.name: pd.Categorical.from_codes(g.counted_codes, g.labels) for g in dataset.audited})
    codes = np.column_stack([grouping.counted_codes for grouping in dataset.audited])
    return np.where(codes < 0, np.nan, codes)


def _fit_labels(
    estimator: Any, algorithm: Algorithm, dataset: Dataset, table: Any, start: np.ndarray | None, positions: np.ndarray
) -> np.ndarray:
    given = {"start": start[positions]} if start is not None and table is not None else {}
    if algorithm.groups != "none":
        given["sensitive_features"] = _taken(sensitive_features(algorithm, dataset), positions)
    # A user's subclass of ours may fit in its own way, so an inherited method does not count.
    if "fit_rows" in vars(type(estimator)) and algorithm.input == "points":
        return estimator.fit_rows(_shared_rows(dataset, positions), **given).astype(np.int64)
    rows = _input(algorithm, dataset, positions) if table is None else table.take(positions)
    if hasattr(estimator, "fit_predict"):
        labels = estimator.fit_predict(rows, **given)
    else:
        estimator.fit(rows, **given)
        labels = estimator.labels_ if hasattr(estimator, "labels_") else estimator.predict(rows)
    labels = np.asarray(labels)
    if labels.shape != (len(positions),):
        raise ValueError(f"{algorithm.name} gave labels of shape {labels.shape} for {len(positions)} rows")
    return labels.astype(np.int64)


def _input(algorithm: Algorithm, dataset: Dataset, positions: np.ndarray) -> np.ndarray | pd.DataFrame | TypedTable:
    """Always a copy, as an estimator that scaled its input in place would change it for every later trial."""
    if algorithm.input == "typed":
        return dataset.typed.take(positions)
    return _taken(dataset.table[list(dataset.features)] if algorithm.input == "table" else dataset.points, positions)


def _shared_rows(dataset: Dataset, positions: np.ndarray) -> Rows:
    if (sampled := dataset.sample_rows) is not None and len(positions) <= len(sampled):
        places = np.minimum(sampled.searchsorted(positions), len(sampled) - 1)
        if np.array_equal(sampled[places], positions):
            return Rows.of(dataset.sample).take(places)  # Where refits will be.
    return Rows.of(dataset).take(positions)


def _taken(rows: np.ndarray | pd.DataFrame, positions: np.ndarray) -> np.ndarray | pd.DataFrame:
    return rows[positions] if isinstance(rows, np.ndarray) else rows.take(positions).reset_index(drop=True)


def _placed(
    estimator: Any, algorithm: Algorithm, dataset: Dataset, others: np.ndarray, drawn: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Rows outside the sample follow the estimator's own rule, or else their nearest sampled row."""
    if hasattr(estimator, "predict") and not algorithm.places_with_groups and algorithm.input != "table":
        blocks = np.array_split(others, 1 + len(others) // _PREDICTED_ROWS)
        return np.concatenate([estimator.predict(_input(algorithm, dataset, block)) for block in blocks])
    by_row = np.empty(len(dataset), dtype=np.int64)
    by_row[drawn] = labels
    return by_row[nearest_drawn(dataset, min(len(drawn), len(dataset) - 1), others, drawn)]
