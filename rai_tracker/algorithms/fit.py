"""The one fit that absorbs the differences between estimators."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.clustering import Clustering, numbered_by_size
from rai_tracker.algorithms.nearest import nearest_drawn
from rai_tracker.data.dataset import Dataset

_PREDICTED_ROWS = 10_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    estimator: Any
    raw_labels: np.ndarray
    """Every row's label in the estimator's own numbering."""
    labels: np.ndarray
    """The same, numbered by falling size."""
    fitted_rows: int


@dataclass(frozen=True, eq=False)
class Candidate:
    """An algorithm with its parameters settled."""

    algorithm: Algorithm
    params: dict[str, Any]
    seed: int = 0

    def estimator(self) -> Any:
        """A fresh estimator. Any `random_state` left open, also inside a pipeline, gets the run's seed."""
        estimator = clone(self.algorithm.estimator).set_params(**self.params)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unseeded, self.seed))

    def fit(self, dataset: Dataset, source: Dataset | None = None) -> Fit:
        """`source` only saves time: it is the dataset that these rows were taken from, if any."""
        estimator = self.estimator()
        rows = dataset.drawn_rows(self.algorithm.max_rows)
        fitted = dataset if rows is None else dataset.take(rows)
        with warnings.catch_warnings():
            # A search visits poor settings on purpose; their scores say more than hundreds of warnings would.
            warnings.simplefilter("ignore")
            raw = _fit_labels(estimator, self.algorithm, fitted)
            if rows is not None:
                raw = _with_other_rows(estimator, self.algorithm, dataset, rows, raw, source)
        return Fit(estimator=estimator, raw_labels=raw, labels=numbered_by_size(raw), fitted_rows=len(fitted))

    def clustering(self, dataset: Dataset, labels: np.ndarray) -> Clustering:
        return Clustering(dataset=dataset, labels=labels, refit=partial(self._refit, dataset), seed=self.seed)

    def _refit(self, whole: Dataset, part: Dataset) -> np.ndarray:
        return self.fit(part, whole.sample).labels


def sensitive_features(algorithm: Algorithm, dataset: Dataset) -> np.ndarray | pd.DataFrame:
    """One column per audited grouping: its codes, or its labels for a `table` algorithm. Tiny groups are NaN."""
    if algorithm.input == "table":
        return pd.DataFrame({g.name: pd.Categorical.from_codes(g.counted_codes, g.labels) for g in dataset.audited})
    codes = np.column_stack([grouping.counted_codes for grouping in dataset.audited])
    return np.where(codes < 0, np.nan, codes)


def _fit_labels(estimator: Any, algorithm: Algorithm, dataset: Dataset) -> np.ndarray:
    # A copy, as an estimator that scaled its input in place would move the ruler for every later trial.
    rows = dataset.table[list(dataset.features)] if algorithm.input == "table" else dataset.points.copy()
    groups = {} if algorithm.groups == "none" else {"sensitive_features": sensitive_features(algorithm, dataset)}
    if hasattr(estimator, "fit_predict"):
        labels = estimator.fit_predict(rows, **groups)
    else:
        estimator.fit(rows, **groups)
        labels = estimator.labels_ if hasattr(estimator, "labels_") else estimator.predict(rows)
    labels = np.asarray(labels)
    if labels.shape != (len(dataset),):
        raise ValueError(f"{algorithm.name} gave labels of shape {labels.shape} for {len(dataset)} rows")
    return labels.astype(np.int64)


def _with_other_rows(
    estimator: Any,
    algorithm: Algorithm,
    dataset: Dataset,
    rows: np.ndarray,
    fitted_labels: np.ndarray,
    source: Dataset | None,
) -> np.ndarray:
    """Rows outside the sample follow the estimator's own rule, or else their nearest sampled row."""
    labels = np.empty(len(dataset), dtype=np.int64)
    labels[rows] = fitted_labels
    others = np.delete(np.arange(len(dataset)), rows)
    if hasattr(estimator, "predict") and algorithm.groups == "none" and algorithm.input == "points":
        for start in range(0, len(others), _PREDICTED_ROWS):
            block = others[start : start + _PREDICTED_ROWS]
            labels[block] = estimator.predict(dataset.points[block])
    else:
        labels[others] = labels[nearest_drawn(dataset, len(rows), source)[others]]
    return labels
