"""scikit-learn's k-means, with less arithmetic."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.cluster import KMeans
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from rai_tracker.algorithms.estimators.kmeans_steps import LeftToScikitLearn, Steps
from rai_tracker.algorithms.rows import Rows


class BoundedKMeans(KMeans):
    """`KMeans` with the same parameters, random draws and labels, which skips distances that cannot change a label.

    scikit-learn itself does the fit where rounding would break a later tie or a cluster runs empty, and for weights,
    sparse or single-precision input, or another `init` or `algorithm`.
    """

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        self._validate_params()
        if sample_weight is None and not issparse(X):
            points = validate_data(self, X, dtype=[np.float64, np.float32], order="C")
            if points.dtype == np.float64 and self._fit_compiled(Rows.of(points)):
                return self
        return super().fit(X, y, sample_weight)

    def fit_rows(self, rows: Rows) -> np.ndarray:
        self._validate_params()
        return (self if self._fit_compiled(rows) else super().fit(rows.points)).labels_

    def _fit_compiled(self, rows: Rows) -> bool:
        usual = isinstance(self.init, str) and (self.init, self.algorithm) == ("k-means++", "lloyd")
        if not usual or self.verbose or self.n_clusters > len(rows):
            return False
        generator = check_random_state(self.random_state)
        state = generator.get_state()
        try:
            runs = 1 if self.n_init == "auto" else self.n_init
            best = Steps(rows).best_run(self.n_clusters, runs, self.max_iter, self.tol, generator)
        except LeftToScikitLearn:
            generator.set_state(state)
            return False
        self.labels_, self.cluster_centers_, self.inertia_, self.n_iter_ = best
        # The inherited methods read these.
        self.n_features_in_, self._n_features_out, self._n_threads = rows.width, self.n_clusters, 1
        return True
