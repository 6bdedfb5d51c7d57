"""k-means under a balance bound, after Bera, Chakrabarty, Flores and Negahbani (2019)."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rai_tracker.algorithms.estimators.kmeans import BoundedKMeans
from rai_tracker.algorithms.fair.fair_assignment import FairAssignment
from rai_tracker.algorithms.fair.inputs import group_codes, group_columns
from rai_tracker.algorithms.fair.share_bounds import ShareBounds
from rai_tracker.algorithms.parameters import Clusterer, Count, Share, check_rows
from rai_tracker.algorithms.rows import Rows
from rai_tracker.errors import DataError
from rai_tracker.kernels.threads import serial_libraries

SEEDING_ROWS = 4000
SEARCH_ROWS = 20_000
"""Centres are sought on at most this many rows. Prices and labels always come from all of them."""


@dataclass(eq=False, repr=False)
class FairKMeans(Clusterer):
    """k-means that keeps each group's share of each cluster within `balance` of its share overall.

    With overall share p, the share in a cluster lies between p * balance and p / balance, up to rounding by a row or
    two: 0 is plain k-means and 1 is proportional. Every sensitive column is bounded; a missing group binds nothing.

    The shares of a tiny cluster do not carry over to new rows, so in the first half of the rounds a cluster under
    `min_share` of the rows is started again elsewhere. That steers the search and is no guarantee; 0 turns it off.

    Fitted: `labels_`, `cluster_centers_`, `inertia_`, `n_iter_`, `balance_` (as reached), and per sensitive column
    `groups_` (its sorted values) and `offsets_` (groups by clusters; what `predict` adds to the squared distances).
    """

    n_clusters: Count = 8
    balance: Share = 0.9
    _: KW_ONLY
    min_share: Share = 0.02
    n_init: Count = 3
    max_iter: Count = 30
    tol: Share = 2e-4
    random_state: Any = None

    def check_groups(self, sensitive_features: Any) -> None:
        """Any groups will do: dealing each out evenly meets every bound up to 1."""
        self.check_params()
        group_columns(sensitive_features)

    def fit(self, X: Any, y: Any = None, sensitive_features: Any = None) -> Self:
        self.fit_rows(Rows.of(validate_data(self, X, dtype=np.float64, order="C")), sensitive_features)
        return self

    @serial_libraries()  # On these many small products, threads also cost more than they save.
    def fit_rows(self, given: Rows, sensitive_features: Any = None) -> np.ndarray:
        """A long search magnifies rounding, so sums that skip the zeros would now and then give other labels."""
        points, self.n_features_in_ = given.points, given.width
        self.check_params()
        check_rows(self.n_clusters, len(points))
        codes, self.groups_ = group_codes(sensitive_features, len(points))
        bounds, random = ShareBounds(codes, self.balance), check_random_state(self.random_state)
        origin = points.mean(axis=0)
        points -= origin
        rows = np.arange(len(points))
        if len(points) > SEARCH_ROWS:
            # With a row of every cell, the sample has the same limits as the table, so its prices carry over.
            rows = np.union1d(random.permutation(rows)[:SEARCH_ROWS], np.unique(bounds.cells, return_index=True)[1])
        search = FairAssignment(ShareBounds(codes[rows], self.balance), self.n_clusters)
        centres, cost = self._centres(points if len(rows) == len(points) else points[rows], search, random)

        assignment = FairAssignment(bounds, self.n_clusters)
        assignment.prices = search.prices
        costs = _squared_distances(points, centres)
        self.labels_ = assignment.labels(costs, cost)
        self.cluster_centers_ = centres + origin
        self.offsets_ = bounds.group_offsets(assignment.prices)
        self.inertia_ = float(costs[np.arange(len(points)), self.labels_].sum())
        self.balance_ = bounds.balance(bounds.counts(self.labels_, self.n_clusters))
        if self.balance_ < self.balance - 0.05:
            warnings.warn(
                f"balance={self.balance} holds only up to rounding: a group has so few rows in some cluster that the "
                f"balance is {self.balance_:.2f}. Ask for fewer clusters, or merge small groups.",
                stacklevel=2,
            )
        return self.labels_

    def predict(self, X: Any, sensitive_features: Any = None) -> np.ndarray:
        """Each row's cluster by squared distance plus its groups' offsets. An unknown group adds nothing."""
        check_is_fitted(self)
        origin = self.cluster_centers_.mean(axis=0)
        points = validate_data(self, X, dtype=np.float64, reset=False) - origin
        columns = group_columns(sensitive_features, len(points))
        if len(columns) != len(self.groups_):
            raise DataError(
                f"sensitive_features has {len(columns)} columns, but the fit had {len(self.groups_)}. Pass the same."
            )
        costs = _squared_distances(points, self.cluster_centers_ - origin)
        for column, groups, offsets in zip(columns, self.groups_, self.offsets_, strict=True):
            codes = pd.Index(groups).get_indexer(column)
            costs[codes >= 0] += offsets[codes[codes >= 0]]
        return costs.argmin(axis=1)

    def _centres(
        self, points: np.ndarray, assignment: FairAssignment, random: np.random.RandomState
    ) -> tuple[np.ndarray, float]:
        """Lloyd's rounds with priced, slightly soft assignments. Gives the centres and a row's mean cost."""
        spread = float(np.vdot(points, points)) / len(points)
        # The temperature follows the cost, and must stay above 0 when every row sits on a centre.
        least_cost = 1e-6 * spread or 1.0
        tiny = min(self.min_share, 0.4 / self.n_clusters) * len(points) if self.balance else 0
        centres = self._seeds(points, assignment.bounds.cells, random)
        norms = np.einsum("ij,ij->i", points, points)
        costs = _squared_distances(points, centres, norms)
        assignment.reprice(costs, 0.1 * max(spread, least_cost), steps=10)
        cost = max(float(np.vdot(assignment.shares, costs)) / len(points), least_cost)
        self.n_iter_, calm_rounds = 0, 0
        while self.n_iter_ < self.max_iter and calm_rounds < 2:
            self.n_iter_ += 1
            sizes = assignment.reprice(costs, 0.01 * cost, steps=6).sum(axis=0)
            centres = assignment.shares.T @ points / np.maximum(sizes, 0.5)[:, None]
            costs = _squared_distances(points, centres, norms)
            previous, cost = cost, max(float(np.vdot(assignment.shares, costs)) / len(points), least_cost)
            calm_rounds = calm_rounds + 1 if abs(previous - cost) <= self.tol * cost else 0
            if (failed := sizes < max(0.5, tiny if 2 * self.n_iter_ <= self.max_iter else 0)).any():
                # Next to the largest cluster's centre, and at its prices, a new one takes a fair part of it.
                largest, towards = sizes.argmax(), points[random.randint(len(points), size=failed.sum())]
                centres[failed] = 0.9 * centres[largest] + 0.1 * towards
                assignment.prices[:, failed] = assignment.prices[:, [largest]]
                costs, calm_rounds = _squared_distances(points, centres, norms), 0
        return centres, cost

    def _seeds(self, points: np.ndarray, cells: np.ndarray, random: np.random.RandomState) -> np.ndarray:
        """k-means with the groups drawn together, as centres that part the groups are a saddle of the fair cost."""
        rows = random.permutation(len(points))[: max(SEEDING_ROWS, 10 * self.n_clusters)]
        points, cells = points[rows], cells[rows]
        means = pd.DataFrame(points).groupby(cells).transform("mean").to_numpy()
        seeding = BoundedKMeans(self.n_clusters, n_init=self.n_init, max_iter=30, random_state=random)
        return seeding.fit(points - self.balance * means).cluster_centers_


def _squared_distances(points: np.ndarray, centres: np.ndarray, norms: np.ndarray | None = None) -> np.ndarray:
    costs = points @ (-2 * centres.T)
    costs += (np.einsum("ij,ij->i", points, points) if norms is None else norms)[:, None]
    costs += np.einsum("ij,ij->i", centres, centres)
    return np.maximum(costs, 0, out=costs)
