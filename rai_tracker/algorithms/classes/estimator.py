"""The latent class model, as a scikit-learn clusterer."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Integral
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from rai_tracker.algorithms.classes.columns import ClassTable
from rai_tracker.algorithms.classes.em import Cells, Covariance, Em, Parameters
from rai_tracker.algorithms.classes.information import gain
from rai_tracker.algorithms.parameters import Amount, Clusterer, Count, Share, check_amount, check_rows
from rai_tracker.data.encoding.features import MISSING_CODE, UNSEEN_CODE, Axis, Category, Feature, Number
from rai_tracker.data.encoding.typed import TypedTable
from rai_tracker.errors import DataError
from rai_tracker.rules.classes import Classes


@dataclass(eq=False, repr=False)
class LatentClasses(Clusterer):
    """A mixture of classes over numbers, categories and ordered scales together. A missing cell is left out.

    A category, or a number with at most seven values, has its shares in each class. So has a number of which 30% is
    one value, in bands. Any other number is normal. An answer that fewer than five rows gave counts as missing, and a
    category that another one fixes is not read.

    Parameters
    ----------
    n_clusters : int
    covariance : {"independent", "shared", "own"}
        Of the numbers within a class. A class's own is shrunk towards the shared one.
    prior : float
        Each class counts this many further rows, which are spread as the whole table is.
    coverage : float
        Under 1, it reads only the most telling columns, as many as hold this share of what the classes tell.
    min_variance : float
        A floor under each variance, as a share of the column's.
    init : {"merged", "random"}
        `merged` starts with too many classes and merges them, and finishes only the best start. `random` finishes
        every start, which is slower, but finds the highest peak of a flat likelihood.
    n_init, max_iter, tol : int, int, float
        The starts, the steps from each, and the gain in log-likelihood per row at which they end.
    random_state : int, optional

    Attributes
    ----------
    labels_, log_likelihood_, n_iter_

    Examples
    --------
    >>> answers = pd.DataFrame({"drink": ["tea", "beer"] * 10, "cups": [5, 0] * 10, "hour": [16, 22] * 10})
    >>> answers.loc[0, "drink"] = None
    >>> classes = LatentClasses(2, random_state=0).fit_predict(answers)
    >>> bool(classes[0] == classes[2] != classes[1])
    True
    """

    refit_table = ClassTable.of

    n_clusters: Count = 3
    _: KW_ONLY
    covariance: Covariance = "independent"
    prior: Amount = 1.0
    coverage: Share = 1.0
    min_variance: Annotated[float, partial(check_amount, least=1e-12)] = 0.05
    init: Literal["merged", "random"] = "merged"
    n_init: Count = 6
    max_iter: Count = 200
    tol: Amount = 1e-4
    random_state: Any = None

    def fit(self, X: Any, y: None = None, start: np.ndarray | None = None) -> Self:
        """`X` is a frame, whose text columns are categories, or an array. `start` has labels to begin with."""
        self.check_params()
        if not isinstance(X, ClassTable):
            self.features_ = X.features if isinstance(X, TypedTable) else _features(pd.DataFrame(X))
            X = ClassTable.of(self._typed(X))
        table, self.features_ = X, X.typed.features
        em = Em(**{name: getattr(self, name) for name in Em.__dataclass_fields__})
        check_rows(self.n_clusters, len(table.typed))
        if not table.answers and not table.numbers:
            raise DataError("No column has two values that five rows each share, so there are no classes to find.")
        cells = table.cells()
        fits = (em.converged(cells, memberships) for memberships in self._starts(em, cells, start))
        fitted = max(fits, key=lambda fitted: fitted.log_likelihood)
        if self.coverage < 1:
            table = table.only(_most_telling(table, fitted.memberships.argmax(axis=0), self.coverage))
            fitted = em.converged(table.cells(), fitted.memberships)
        self.rule_ = _rule(fitted.parameters, table, self.covariance)
        self.labels_ = fitted.memberships.argmax(axis=0)
        self.log_likelihood_ = fitted.log_likelihood - sum(
            np.log(column.spread) * np.count_nonzero(~np.isnan(column.standardised)) for column in table.numbers
        )
        self.n_iter_, self.n_features_in_ = fitted.steps, len(self.features_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.rule_.components(self._typed(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return softmax(self.rule_.affinities(self._typed(X)), axis=1)

    def _starts(self, em: Em, cells: Cells, labels: np.ndarray | None) -> list[np.ndarray]:
        if labels is not None and labels.max() + 1 == self.n_clusters:
            return [np.eye(self.n_clusters)[:, labels]]
        is_given = isinstance(self.random_state, Integral)
        seed = int(self.random_state if is_given else check_random_state(self.random_state).randint(2**31))
        if self.init == "random":
            return em.random_starts(cells, self.n_clusters, seed)
        return [em.starts(cells, [self.n_clusters], seed)[self.n_clusters]]

    def _typed(self, X: Any) -> TypedTable:
        if isinstance(X, TypedTable):
            return X
        columns = {str(name): column for name, column in pd.DataFrame(X).items()}
        if absent := [feature.column for feature in self.features_ if feature.column not in columns]:
            raise DataError(f"X lacks the column {absent[0]!r}, which the model was fitted on.")
        return TypedTable(self.features_, [_values(feature, columns[feature.column]) for feature in self.features_])


def _features(frame: pd.DataFrame) -> tuple[Feature, ...]:
    def feature(name: str, column: pd.Series) -> Feature:
        if pd.api.types.is_numeric_dtype(column):
            return Number(column=name, axes=(Axis(column=name, kind="number"),))
        values = tuple(column.dropna().astype(str).unique())
        axis = Axis(column=name, kind="ordinal", categories=values)
        return Category(column=name, axes=(axis,), slots={value: code for code, value in enumerate(values)})

    return tuple(feature(str(name), column) for name, column in frame.items())


def _values(feature: Feature, column: pd.Series) -> np.ndarray:
    if not isinstance(feature, Category):
        return column.to_numpy(float, na_value=np.nan)
    codes, values = pd.factorize(column)
    return np.array([*(feature.slots.get(str(value), UNSEEN_CODE) for value in values), MISSING_CODE])[codes]


def _most_telling(table: ClassTable, labels: np.ndarray, coverage: float) -> set[int]:
    gains = {column.position: gain(column, labels).gained for column in table.banded}
    ranked = sorted(gains, key=gains.__getitem__, reverse=True)
    totals = np.cumsum([gains[position] for position in ranked])
    return set(ranked[: totals.searchsorted(coverage * totals[-1]) + 1])


def _rule(fitted: Parameters, table: ClassTable, covariance: Covariance) -> Classes:
    """In the columns' own units."""
    (count, width), answers, numbers = fitted.means.shape, table.answers, table.numbers
    levels = max((max(table.typed.columns[a.position].levels, len(a.edges) + 1) for a in answers), default=0)
    edges = np.full((len(answers), max((len(column.edges) for column in answers), default=0)), np.inf)
    points, start = np.zeros((count, len(answers), levels + 2)), 0
    for at, column in enumerate(answers):
        shares = fitted.shares[:, start : (start := start + len(column.kept))]
        edges[at, : len(column.edges)], points[:, at, column.kept] = column.edges, column.weight * np.log(shares)
    centres, scales = np.array([(column.mean, column.spread) for column in numbers]).reshape(-1, 2).T
    slopes, whitening = np.empty((count, 0)), np.empty((count, 0, 0))
    if fitted.covariances is not None and covariance == "shared":
        slopes = np.linalg.solve(fitted.covariances[0], fitted.means.T).T / scales
    elif fitted.covariances is not None:
        whitening = np.triu(np.linalg.inv(np.linalg.cholesky(fitted.covariances)).transpose(0, 2, 1)) / scales[:, None]
    return Classes(
        clusters=np.arange(count),
        log_sizes=np.log(fitted.sizes),
        answers=np.array([column.position for column in answers], np.intp),
        edges=edges,
        points=points,
        numbers=np.array([column.position for column in numbers], np.intp),
        weights=np.array([column.weight for column in numbers]).reshape(width),
        means=fitted.means * scales + centres,
        spreads=np.sqrt(fitted.variances) * scales,
        origin=centres,
        slopes=slopes,
        whitening=whitening,
    )
