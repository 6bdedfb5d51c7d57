"""scikit-learn's k-means, with less arithmetic."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.cluster import KMeans
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from rai_tracker.kernels import lloyd
from rai_tracker.kernels.sparse import sparse_rows, typical_row

_MOST_DIFFERING_AXES = 100
"""Past this, a matrix product is as fast."""
_ROUNDING = 1e-13
"""Squared distances closer than this, relative to the largest squared norm, may compare either way."""


class _Run(NamedTuple):
    labels: np.ndarray
    centres: np.ndarray
    inertia: float
    iterations: int


class _LeftToScikitLearn(Exception):
    """Its own arithmetic would decide this fit, or would be no slower."""


class BoundedKMeans(KMeans):
    """`KMeans` with the same parameters, random draws and labels, which skips distances that cannot change a label.

    scikit-learn itself does the fit where rounding would break a tie or a cluster runs empty, and for weights,
    sparse or single-precision input, or another `init` or `algorithm`.
    """

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        self._validate_params()
        usual = isinstance(self.init, str) and (self.init, self.algorithm) == ("k-means++", "lloyd")
        if not usual or self.verbose or sample_weight is not None or issparse(X):
            return super().fit(X, y, sample_weight)
        points = validate_data(self, X, dtype=[np.float64, np.float32], order="C")
        generator = check_random_state(self.random_state)
        state = generator.get_state()
        try:
            best = self._best_run(points, generator)
        except _LeftToScikitLearn:
            generator.set_state(state)
            return super().fit(X)
        self.labels_, self.cluster_centers_, self.inertia_, self.n_iter_ = best
        self._n_features_out, self._n_threads = self.n_clusters, 1  # The inherited methods read these.
        return self

    def _best_run(self, points: np.ndarray, generator: np.random.RandomState) -> _Run:
        origin, differing_axes = typical_row(points)
        if points.dtype != np.float64 or differing_axes > _MOST_DIFFERING_AXES or self.n_clusters > len(points):
            raise _LeftToScikitLearn
        rows = _Rows(points, origin)
        best = None
        for _ in range(1 if self.n_init == "auto" else self.n_init):
            run = rows.iterate(rows.seeds(self.n_clusters, generator), self.max_iter, self.tol)
            if best is not None and _same_partition(run.labels, best.labels, self.n_clusters):
                continue
            if best is not None and abs(run.inertia - best.inertia) <= len(points) * rows.tie:
                raise _LeftToScikitLearn
            if best is None or run.inertia < best.inertia:
                best = run
        assert best is not None
        return best


class _Rows:
    """The rows of one fit, measured from a typical row."""

    def __init__(self, points: np.ndarray, origin: np.ndarray) -> None:
        self.points, self.origin = points, origin
        self.sparse = sparse_rows(points, origin)
        self.tie = _ROUNDING * self.sparse.norms.max()
        if not 0 < self.tie < np.inf:
            raise _LeftToScikitLearn

    def seeds(self, count: int, generator: np.random.RandomState) -> np.ndarray:
        """Greedy k-means++: of a few rows drawn by their squared distance, the one that lowers its sum the most."""
        rows, tries = len(self.points), 2 + int(np.log(count))
        chosen, closest, lowered = [], np.full(rows, np.inf), np.empty((tries, rows))
        drawn = generator.choice(rows, size=1, p=np.full(rows, 1 / rows))
        for cluster in range(count):
            if cluster:
                running_sum = closest.cumsum()
                drawn = running_sum.searchsorted(generator.uniform(size=tries) * running_sum[-1]).clip(max=rows - 1)
            table, tried = self._table(drawn), lowered[: len(drawn)]
            lloyd.try_seeds(self.sparse, table, closest, tried, np.empty(table.shape[1]))
            potentials = tried.sum(axis=1)
            best = potentials.argmin()
            if (self.points[drawn[potentials <= potentials[best] + rows * self.tie]] != self.points[drawn[best]]).any():
                raise _LeftToScikitLearn
            chosen.append(drawn[best])
            closest[:] = tried[best]
        return np.array(chosen)

    def iterate(self, seeds: np.ndarray, max_iter: int, tol: float) -> _Run:
        rows, count, table = len(self.points), len(seeds), self._table(seeds)
        # Every row starts outside the clusters, and in doubt.
        labels, sums = np.full(rows, count, dtype=np.uint32), np.zeros((count, len(table)))
        expiry, travel = np.zeros(rows), np.zeros(count + 1)
        scratch = np.empty(rows, dtype=np.uint32), np.empty(table.shape[1])

        def relabel() -> int:
            moves = lloyd.relabel(self.sparse, table, labels, sums, expiry, travel, *scratch, self.tie)
            if moves < 0:
                raise _LeftToScikitLearn
            return moves

        relabel()
        squares, mean = self.sparse.norms.sum(), sums[:, :-1].sum(axis=0) / rows
        tolerance = tol * (squares / rows - mean @ mean) / len(mean)
        iterations = 1
        while True:
            shift = lloyd.move_centres(sums, table, travel)
            if shift < 0:
                raise _LeftToScikitLearn
            moves = relabel()
            if shift <= tolerance or iterations == max_iter:
                break
            iterations += 1
            if not moves:
                break
        inertia = max(0.0, float(squares + np.vdot(sums.T, table[:, :count])))
        centres = np.ascontiguousarray(self.origin - table[:-1, :count].T / 2)
        return _Run(labels.astype(np.int32), centres, inertia, iterations)

    def _table(self, rows: np.ndarray) -> np.ndarray:
        """These rows as centres, in the form that `kernels.lloyd` describes."""
        table = np.zeros((len(self.origin) + 1, -(-len(rows) // lloyd.LANES) * lloyd.LANES))
        table[:-1, : len(rows)] = -2 * (self.points[rows] - self.origin).T
        table[-1, : len(rows)] = self.sparse.norms[rows]
        return table


def _same_partition(first: np.ndarray, second: np.ndarray, count: int) -> bool:
    renamed = np.zeros(count, dtype=second.dtype)
    renamed[first] = second
    return np.array_equal(renamed[first], second)
