"""Simpler or fairer models that start from the latent classes, so that a search has near rivals to choose from."""

from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from rai_tracker.algorithms.classes.columns import ClassTable
from rai_tracker.algorithms.classes.em import Covariance
from rai_tracker.algorithms.classes.estimator import LatentClasses
from rai_tracker.algorithms.fair.fair_centres import FairCentres
from rai_tracker.algorithms.parameters import Amount, Clusterer, Count
from rai_tracker.algorithms.trees.threshold_tree import ThresholdTree
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.encoding.typed import TypedTable


@dataclass(eq=False, repr=False)
class _Imitation(Clusterer):
    refit_table = ClassTable.of

    n_clusters: Count = 3
    _: KW_ONLY
    covariance: Covariance = "independent"
    random_state: Any = None

    def _points_and_classes(self, X: TypedTable | ClassTable, start: np.ndarray | None) -> tuple[np.ndarray, ...]:
        table = X if isinstance(X, ClassTable) else ClassTable.of(X)
        return table.typed.points, _classes(table, self.n_clusters, self.covariance, self.random_state, start)


def _classes(table: ClassTable, count: int, covariance: Covariance, seed: Any, start: Any = None) -> np.ndarray:
    classes = LatentClasses(count, covariance=covariance, random_state=seed)
    return np.unique(classes.fit_predict(table, start=start), return_inverse=True)[1]


_remembered_classes = lru_cache(maxsize=1)(_classes)


@dataclass(eq=False, repr=False, kw_only=True)
class ClassTree(_Imitation):
    """A decision tree that gives the classes back as well as `leaves_per_cluster` leaves for each allow."""

    leaves_per_cluster: Amount = 2

    def fit(self, X: TypedTable | ClassTable, y: None = None, start: np.ndarray | None = None) -> Self:
        grower = DecisionTreeClassifier(
            criterion="entropy",
            max_leaf_nodes=max(2, int(self.leaves_per_cluster * self.n_clusters)),
            min_samples_leaf=FEWEST_ROWS,
            random_state=0,
        )
        points, classes = self._points_and_classes(X, start)
        tree = grower.fit(points, classes).tree_
        self.tree_ = ThresholdTree(
            left=tree.children_left.copy(),
            right=tree.children_right.copy(),
            axis=np.maximum(tree.feature, -1),
            threshold=tree.threshold.copy(),
            cluster=tree.value[:, 0].argmax(axis=1),
        )
        self.labels_ = self.tree_.cluster[self.tree_.leaves(points)]
        return self

    def predict(self, X: TypedTable) -> np.ndarray:
        return self.tree_.cluster[self.tree_.leaves(X.points)]


@dataclass(eq=False, repr=False, kw_only=True)
class ClassCentres(_Imitation):
    """Rows go to the nearest of the classes' means. Given groups, `FairCentres` moves those until that is fair."""

    weight: Amount = 2.0

    def fit(self, X: Any, y: None = None, start: np.ndarray | None = None, sensitive_features: Any = None) -> Self:
        if start is not None and sensitive_features is not None:
            # Fair clusters may lie far from the classes, and so would lead back to others.
            whole, rows = X.taken
            start = _remembered_classes(whole, self.n_clusters, self.covariance, self.random_state)[rows]
        points, classes = self._points_and_classes(X, start)
        centres = np.array([points[classes == code].mean(axis=0) for code in range(classes.max() + 1)])
        if sensitive_features is not None:
            fair = FairCentres(len(centres), self.weight, init=centres, random_state=self.random_state)
            centres = fair.fit(points, sensitive_features=sensitive_features).cluster_centers_
        self.cluster_centers_ = centres
        self.labels_ = self.predict(X.typed if isinstance(X, ClassTable) else X)
        return self

    def predict(self, X: TypedTable) -> np.ndarray:
        centres = self.cluster_centers_
        return (2 * X.dot(centres.T) - np.square(centres).sum(axis=1)).argmax(axis=1)
