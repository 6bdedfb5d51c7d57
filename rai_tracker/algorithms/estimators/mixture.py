"""scikit-learn's Gaussian mixture, with some of its steps made cheaper."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.mixture import GaussianMixture
from sklearn.utils.validation import validate_data

from rai_tracker.algorithms.estimators.kmeans import BoundedKMeans


class FastGaussianMixture(GaussianMixture):
    """`GaussianMixture` with the same parameters and labels. Should its private steps be renamed, it is only slower."""

    def predict(self, X: Any) -> np.ndarray:
        """Under a tied covariance the borders are flat, so no row need be whitened."""
        if self.covariance_type != "tied":
            return super().predict(X)
        slopes = self.means_ @ self.precisions_
        levels = np.log(self.weights_) - (slopes * self.means_).sum(axis=1) / 2
        return (validate_data(self, X, reset=False) @ slopes.T + levels).argmax(axis=1)

    def _initialize_parameters(self, X: np.ndarray, random_state: Any, **options: Any) -> None:
        if self.init_params != "kmeans":
            return super()._initialize_parameters(X, random_state, **options)
        labels = BoundedKMeans(self.n_components, n_init=1, random_state=random_state).fit(X).labels_
        return self._initialize(X, np.eye(self.n_components, dtype=X.dtype)[labels], **options)

    def _estimate_log_prob(self, X: np.ndarray, **options: Any) -> np.ndarray:
        """Under a tied covariance, scikit-learn whitens the rows again for each component."""
        if self.covariance_type != "tied":
            return super()._estimate_log_prob(X, **options)
        whitening = self.precisions_cholesky_
        squares = cdist(self.means_ @ whitening, X @ whitening, "sqeuclidean").T
        return np.log(np.diag(whitening)).sum() - 0.5 * (X.shape[1] * np.log(2 * np.pi) + squares)
