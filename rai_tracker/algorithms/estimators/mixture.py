"""scikit-learn's Gaussian mixture, made affordable on tables of many categories."""

from typing import Any

import numpy as np
from scipy.linalg import lapack
from sklearn.mixture import GaussianMixture

from rai_tracker.kernels.quadratic_forms import quadratic_forms
from rai_tracker.kernels.sparse import typical_row

_MOST_DIFFERING_AXES = 48
_LARGEST_RATIO = 1e10
"""Of a squared coordinate to the least variance. Past it, an expanded quadratic form cancels too many digits."""


class FastGaussianMixture(GaussianMixture):
    """`GaussianMixture` with the same parameters and steps, and cheaper full and tied covariances.

    A row of encoded categories differs from the commonest values on few axes, so its density costs the square of
    those rather than of all axes. A component's covariance is summed over only the rows that have weight in it.
    """

    def _estimate_log_prob(self, X: np.ndarray, xp: Any = None) -> np.ndarray:
        base, differing_axes = typical_row(X)
        if not self._takes_shortcuts(X) or differing_axes > _MOST_DIFFERING_AXES:
            return super()._estimate_log_prob(X, xp=xp)
        factors = self.precisions_cholesky_.reshape(-1, len(base), len(base))
        precisions = np.stack([factor @ factor.T for factor in factors])
        offsets = self.means_ - base
        pulls = (precisions @ offsets[:, :, None])[:, :, 0]
        squared = quadratic_forms(np.ascontiguousarray(X), base, np.ascontiguousarray(precisions.transpose(1, 2, 0)))
        squared = squared - 2 * (X @ pulls.T) + ((offsets + 2 * base) * pulls).sum(axis=1)
        log_determinants = np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return log_determinants - 0.5 * (len(base) * np.log(2 * np.pi) + squared)

    def _initialize(self, X: np.ndarray, resp: np.ndarray | None, xp: Any = None) -> None:
        given = (self.weights_init, self.means_init, self.precisions_init)
        if resp is None or any(part is not None for part in given) or not self._update_full(X, resp):
            super()._initialize(X, resp, xp=xp)

    def _m_step(self, X: np.ndarray, log_resp: np.ndarray, xp: Any = None) -> None:
        if not self._update_full(X, np.exp(log_resp)):
            super()._m_step(X, log_resp, xp=xp)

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
