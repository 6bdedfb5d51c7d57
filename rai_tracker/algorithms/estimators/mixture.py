"""scikit-learn's Gaussian mixture, made affordable on tables of many categories."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.utils.validation import validate_data

from rai_tracker.algorithms.estimators.kmeans import BoundedKMeans
from rai_tracker.algorithms.estimators.mixture_steps import Components, IllDefined, MixtureSteps, log_odds
from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels.quadratic_forms import quadratic_forms
from rai_tracker.kernels.sparse import typical_row

_MOST_DIFFERING_AXES = 48
_LARGEST_RATIO = 1e10
"""Of a squared coordinate to the least variance. Past it, an expanded quadratic form cancels too many digits."""


class FastGaussianMixture(GaussianMixture):
    """`GaussianMixture` with the same parameters and steps, each made cheaper.

    A row of encoded categories differs from the commonest values on few axes, so its density costs the square of
    those rather than of all axes. A component's covariance is summed over only the rows that have weight in it.
    """

    def fit_predict(self, X: ArrayLike, y: None = None) -> np.ndarray:
        self._validate_params()
        points = validate_data(self, X, dtype=[np.float64, np.float32], order="C", ensure_min_samples=2)
        if points.dtype == np.float64 and self._fit_by_products(rows := Rows.of(points)):
            return self.predict_rows(rows)
        return super().fit_predict(X)

    def fit_rows(self, rows: Rows) -> np.ndarray:
        self._validate_params()
        return self.predict_rows(rows) if self._fit_by_products(rows) else super().fit_predict(rows.points)

    def predict_rows(self, rows: Rows) -> np.ndarray:
        if not self._has_products(rows):
            return self.predict(rows.points)
        return log_odds(rows, self.covariance_type, Components(*self._get_parameters())).argmax(axis=1)

    def _has_products(self, rows: Rows) -> bool:
        return self.covariance_type != "full" and rows.table.extent < np.sqrt(_LARGEST_RATIO * self.reg_covar)

    def _fit_by_products(self, rows: Rows) -> bool:
        """False leaves the fit to scikit-learn's loop."""
        given = any(part is not None for part in (self.weights_init, self.means_init, self.precisions_init))
        unusual = given or self.warm_start or self.verbose or (self.n_init, self.init_params) != (1, "kmeans")
        if unusual or not self.max_iter or len(rows) < max(2, self.n_components) or not self._has_products(rows):
            return False
        labels = BoundedKMeans(self.n_components, n_init=1, random_state=self.random_state).fit_rows(rows)
        steps, bounds, converged = MixtureSteps(rows, self.covariance_type, self.reg_covar), [-np.inf], False
        try:
            components = steps.components(np.eye(self.n_components)[labels])
            while not converged and len(bounds) <= self.max_iter:
                shares, bound = steps.shares(components)
                components, converged = steps.components(shares), abs(bound - bounds[-1]) < self.tol
                bounds.append(bound)
        except IllDefined:
            return False
        if not converged:
            message = f"The mixture did not converge in {self.max_iter} steps. Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self._set_parameters(components)
        self.converged_, self.n_iter_, self.n_features_in_ = converged, len(bounds) - 1, rows.width
        self.lower_bound_, self.lower_bounds_ = bounds[-1], bounds[1:]
        return True

    def _estimate_log_prob(self, X: np.ndarray, **array_api: Any) -> np.ndarray:
        base, differing_axes = typical_row(X)
        if not self._takes_shortcuts(X) or differing_axes > _MOST_DIFFERING_AXES:
            return super()._estimate_log_prob(X, **array_api)
        factors = self.precisions_cholesky_.reshape(-1, len(base), len(base))
        precisions = np.stack([factor @ factor.T for factor in factors])
        offsets = self.means_ - base
        pulls = (precisions @ offsets[:, :, None])[:, :, 0]
        squared = quadratic_forms(np.ascontiguousarray(X), base, np.ascontiguousarray(precisions.transpose(1, 2, 0)))
        squared = squared - 2 * (X @ pulls.T) + ((offsets + 2 * base) * pulls).sum(axis=1)
        log_determinants = np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return log_determinants - 0.5 * (len(base) * np.log(2 * np.pi) + squared)

    def _initialize(self, X: np.ndarray, resp: np.ndarray | None, **array_api: Any) -> None:
        given = (self.weights_init, self.means_init, self.precisions_init)
        if resp is None or any(part is not None for part in given) or not self._update_full(X, resp):
            super()._initialize(X, resp, **array_api)

    def _m_step(self, X: np.ndarray, log_resp: np.ndarray, **array_api: Any) -> None:
        if not self._update_full(X, np.exp(log_resp)):
            super()._m_step(X, log_resp, **array_api)

    def _update_full(self, points: np.ndarray, shares: np.ndarray) -> bool:
        """Sets the components from each row's share in them. False leaves that to scikit-learn."""
        if self.covariance_type != "full" or not self._takes_shortcuts(points):
            return False
        sizes = shares.sum(axis=0) + 10 * np.finfo(float).eps
        self.weights_, self.means_ = sizes / sizes.sum(), shares.T @ points / sizes[:, None]
        axes = points.shape[1]
        self.covariances_, self.precisions_cholesky_ = np.empty((2, len(sizes), axes, axes))
        for component, weights in enumerate((shares / sizes).T):
            rows = np.flatnonzero(weights > 1e-20)
            spread = points[rows]
            spread -= self.means_[component]
            spread *= np.sqrt(weights[rows, None])
            covariance = np.matmul(spread.T, spread, out=self.covariances_[component])
            covariance.flat[:: axes + 1] += self.reg_covar
            factor, failed = lapack.dpotrf(covariance.T, lower=True)
            if failed:
                return False
            self.precisions_cholesky_[component] = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0].T
        return True

    def _takes_shortcuts(self, points: np.ndarray) -> bool:
        return (
            self.covariance_type in ("full", "tied")
            and points.dtype == np.float64
            and max(points.max(), -points.min()) ** 2 < _LARGEST_RATIO * self.reg_covar
        )
