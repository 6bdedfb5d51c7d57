"""The steps of a mixture with tied, diagonal or spherical covariances, as products with rows that skip their zeros."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rai_tracker.algorithms.rows import Rows


class IllDefined(Exception):
    """A covariance is not positive definite."""


class Components(NamedTuple):
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    factors: np.ndarray
    """scikit-learn's `precisions_cholesky_`."""


class MixtureSteps:
    def __init__(self, rows: Rows, kind: str, floor: float) -> None:
        self._rows, self._kind, self._floor = rows, kind, floor
        if kind == "tied":
            self._scatter = rows.moved.T @ rows.moved

    def components(self, shares: np.ndarray) -> Components:
        """From each row's share in them."""
        rows, tiny = self._rows, 10 * np.finfo(float).eps
        sizes = shares.sum(axis=0) + tiny
        # scikit-learn's tiny weight lies at zero, and is all that a component without rows has.
        offsets = (rows.weighted_sums(shares) - tiny * rows.origin) / sizes[:, None]
        if self._kind == "tied":
            covariances = (self._scatter - (sizes * offsets.T) @ offsets) / sizes.sum()
            covariances.flat[:: rows.width + 1] += self._floor
            lower, failed = lapack.dpotrf(covariances.T, lower=True)
            if failed:
                raise IllDefined
            factors = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0].T
        else:
            squares = (rows.weighted_sums(shares, squared=True) + tiny * rows.origin**2) / sizes[:, None]
            covariances = squares - offsets**2 + self._floor
            covariances = covariances if self._kind == "diag" else covariances.mean(axis=1)
            if not (covariances > 0).all():
                raise IllDefined
            factors = 1 / np.sqrt(covariances)
        return Components(sizes / sizes.sum(), offsets + rows.origin, covariances, factors)

    def shares(self, components: Components) -> tuple[np.ndarray, float]:
        """Each row's share in the components, and the mean log-likelihood."""
        logs = np.ascontiguousarray(log_odds(self._rows, self._kind, components).T)
        highest = logs.max(axis=0)
        shares = np.exp(np.maximum(logs - highest, -700))  # Clear of subnormal numbers, which are very slow.
        totals = shares.sum(axis=0)
        likelihood = np.mean(highest + np.log(totals)) - 0.5 * self._rows.width * np.log(2 * np.pi)
        if self._kind == "tied":
            # The rows' mean of x'Px, since their scatter is the covariance, less its floor, plus that of the means.
            weights, means, _, factors = components
            between = weights @ np.square((means - self._rows.origin) @ factors).sum(axis=1)
            likelihood -= 0.5 * (self._rows.width - self._floor * np.square(factors).sum() + between)
        return (shares / totals).T, float(likelihood)


def log_odds(rows: Rows, kind: str, components: Components) -> np.ndarray:
    """Each component's weighted log density, less the terms that they all share."""
    weights, means, _, factors = components
    offsets = means - rows.origin
    if kind == "tied":
        pulls, log_determinants = offsets @ factors @ factors.T, np.log(factors.diagonal()).sum()
    else:
        factors = np.broadcast_to(factors.reshape(len(means), -1), means.shape)
        pulls, log_determinants = offsets * factors**2, np.log(factors).sum(axis=1)
    odds = rows.products(pulls, np.log(weights) + log_determinants - 0.5 * (offsets * pulls).sum(axis=1))
    return odds if kind == "tied" else odds + rows.products(-0.5 * factors**2, squared=True)
