"""Nearest-centre clustering whose centres are moved until that is fair."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rai_tracker.algorithms.estimators.kmeans import BoundedKMeans
from rai_tracker.algorithms.fair.inputs import Groups
from rai_tracker.algorithms.parameters import Amount, Clusterer, Count, Share, check_rows
from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels.threads import serial_libraries

_STAGES = ((0.1, 2000), (0.03, 3000), (0.01, 20_000), (0.003, 20_000))
"""The temperature, as a share of the total variance, and about how many rows are used at it."""
_USUAL_STAGES, _FAIR_ENOUGH = 3, 0.95
"""The last stage runs only where the soft rates were fairer than the real ones turn out to be."""
_BLOCK_ROWS = 20_000
_RESTARTS, _STUCK_LOG_RATIO = 2, 0.06
"""A small cluster that the first stage leaves so uneven is tried elsewhere, and stays there if that costs less."""


@dataclass(eq=False, repr=False)
class FairCentres(Clusterer):
    """Rows go to the nearest centre. The fit reads the groups to choose the centres; `predict` does not read them.

    From k-means, or the centres `init`, L-BFGS lowers the soft k-means cost, over the total variance, plus `weight`
    times the squared log ratios of each group's soft rate in each cluster to its column's mean rate.
    No bound is promised: `impact_` is the disparate impact reached.
    The rates of a small cluster do not carry over to new rows, so one under `min_share` of
    the rows (or 0.6 / k if that is less) is penalised too.

    Fitted: `labels_`, `cluster_centers_` (which are not the clusters' means), `impact_` and `n_iter_`.
    """

    n_clusters: Count = 8
    weight: Amount = 2.0
    _: KW_ONLY
    init: np.ndarray | None = None
    min_share: Share = 0.15
    n_init: Count = 3
    max_iter: Count = 60
    random_state: Any = None

    def fit(self, X: Any, y: Any = None, sensitive_features: Any = None) -> Self:
        self.fit_rows(Rows.of(validate_data(self, X, dtype=np.float64, order="C")), sensitive_features)
        return self

    @serial_libraries()
    def fit_rows(self, points: Rows, sensitive_features: Any = None) -> np.ndarray:
        self.check_params()
        check_rows(self.n_clusters, len(points))
        groups, random = Groups(sensitive_features, len(points)), check_random_state(self.random_state)
        draws, self.n_features_in_ = random.random_sample(len(points)), points.width
        seeding = points.take(np.argsort(draws)[: max(_STAGES[0][1], 10 * self.n_clusters)]).points
        origin, spread = seeding.mean(axis=0), float(np.sqrt(seeding.var(axis=0).sum())) or 1.0
        centres = (
            self._seeds((seeding - origin) / spread, random) if self.init is None else (self.init - origin) / spread
        )
        self.n_iter_ = 0
        least_share = min(self.min_share, 0.6 / self.n_clusters)
        for stage, (temperature, count) in enumerate(_STAGES):
            chances = _chances(groups, count)
            rows = np.flatnonzero(draws < chances)
            sample, weights = points.take(rows), (1 / chances[rows]).astype(np.float32)
            cost = SoftCost(sample, origin, spread, weights, groups.members[rows], groups.columns)
            value, centres = self._descend(cost, centres, temperature, least_share)
            for _ in range(0 if stage else _RESTARTS):
                if not (stuck := cost.unfair & (cost.sizes < 1 / self.n_clusters)).any():
                    break
                moved = _restarted(centres, stuck, cost.sizes, (sample.points - origin) / spread, random)
                if (again := self._descend(cost, moved, temperature, least_share))[0] >= value:
                    break
                value, centres = again
            if stage + 1 >= _USUAL_STAGES:
                used, self.labels_ = np.unique(_nearest(points, centres * spread + origin), return_inverse=True)
                self.cluster_centers_, self.impact_ = centres[used] * spread + origin, groups.impact_of(self.labels_)
                if self.impact_ >= _FAIR_ENOUGH:
                    break
        return self.labels_

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return _nearest(
            Rows.of(validate_data(self, X, dtype=np.float64, order="C", reset=False)), self.cluster_centers_
        )

    def _descend(
        self, cost: "SoftCost", centres: np.ndarray, temperature: float, least_share: float
    ) -> tuple[float, np.ndarray]:
        options = {"maxiter": self.max_iter, "ftol": 2e-5}
        settings = temperature, self.weight, least_share
        found = minimize(cost, centres.ravel(), settings, method="L-BFGS-B", jac=True, options=options)
        self.n_iter_ += max(found.nit, 1)
        return found.fun, found.x.reshape(centres.shape)

    def _seeds(self, points: np.ndarray, random: np.random.RandomState) -> np.ndarray:
        kmeans = BoundedKMeans(self.n_clusters, n_init=self.n_init, max_iter=30, random_state=random).fit(points)
        centres, sizes = kmeans.cluster_centers_, np.bincount(kmeans.labels_, minlength=self.n_clusters)
        tiny = sizes < min(self.min_share, 0.1 / self.n_clusters) * len(points) * bool(self.weight)
        return _restarted(centres, tiny, sizes, points, random)


class SoftCost:
    """The objective and its gradient, in the precision of the rows' weights.

    Each call leaves the clusters' soft `sizes`, and which of them are `unfair`.
    Centres are measured from `origin` in units of `spread`, which gives the rows a total variance of 1.
    """

    def __init__(
        self,
        rows: Rows,
        origin: np.ndarray,
        spread: float,
        weights: np.ndarray,
        members: np.ndarray,
        columns: np.ndarray,
    ) -> None:
        self.rows, self.spread, self.shift = rows, spread, (rows.origin - origin) / spread
        self.weights = weights / weights.sum()
        weighted = members * weights[:, None]
        self.in_group = (weighted / weighted.sum(axis=0, dtype=float)).T.astype(weights.dtype, order="C")
        same_column = columns[:, None] == columns
        self.centring = np.eye(len(columns)) - same_column / same_column.sum(axis=0)
        self.least_rate = 0.5 / len(rows)

    def __call__(
        self, flat: np.ndarray, temperature: float, weight: float, least_share: float
    ) -> tuple[float, np.ndarray]:
        """Arrays are clusters by rows. A row's own squared length is left out, as no centre changes it."""
        centres = flat.reshape(-1, self.rows.width)
        constants = np.einsum("ij,ij->i", centres, centres - 2 * self.shift)
        costs = self.rows.products(-2 / self.spread * centres, constants).T.astype(self.weights.dtype, order="C")
        shares = np.exp(np.maximum((costs.min(axis=0) - costs) / temperature, -30))
        shares /= shares.sum(axis=0)
        rates = shares @ self.in_group.T + self.least_rate
        ratios = np.log(rates.astype(float)) @ self.centring
        weighted_costs = costs * self.weights
        by_share = weighted_costs + (4 * weight * ratios / rates).astype(costs.dtype) @ self.in_group
        sizes = shares @ self.weights + self.least_rate
        self.sizes, self.unfair = sizes, np.abs(ratios).max(axis=1, initial=0) > _STUCK_LOG_RATIO
        shortfalls = np.log(np.maximum(least_share / sizes, 1))
        by_share -= (2 * weight * shortfalls / sizes).astype(costs.dtype)[:, None] * self.weights
        by_cost = shares * (self.weights - (by_share - (shares * by_share).sum(axis=0)) / temperature)
        pulls = self.rows.weighted_sums(by_cost.T) / self.spread
        gradient = 2 * (by_cost.sum(axis=1)[:, None] * (centres - self.shift) - pulls)
        value = (shares * weighted_costs).sum(dtype=float) + weight * (
            2 * np.vdot(ratios, ratios) + shortfalls @ shortfalls
        )
        return float(value), gradient.ravel()


def _restarted(
    centres: np.ndarray, stuck: np.ndarray, sizes: np.ndarray, points: np.ndarray, random: np.random.RandomState
) -> np.ndarray:
    """No small move makes a cluster of far rows fair, so it starts again inside the largest."""
    centres = centres.copy()
    centres[stuck] = 0.9 * centres[sizes.argmax()] + 0.1 * points[random.randint(len(points), size=stuck.sum())]
    return centres


def _chances(groups: Groups, count: int) -> np.ndarray:
    """Each row's chance of being in a sample of about `count`. A small group keeps more, as its rates count alike."""
    rows = len(groups.members)
    if rows <= count:
        return np.ones(rows)
    per_group = count / max(1, len(groups.sizes)) / groups.sizes
    return np.minimum((groups.members * per_group).max(axis=1, initial=0.5 * count / rows), 1)


def _nearest(rows: Rows, centres: np.ndarray) -> np.ndarray:
    # From their mean, the centres are short however far the rows lie.
    middle = centres.mean(axis=0)
    centres = centres - middle
    constants = np.einsum("ij,ij->i", centres, centres - 2 * (rows.origin - middle))
    return np.concatenate(
        [block.products(-2 * centres, constants).argmin(axis=1) for block in rows.blocks(_BLOCK_ROWS)]
    )
