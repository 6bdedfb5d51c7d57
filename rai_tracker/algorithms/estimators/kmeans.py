"""scikit-learn's k-means, with less arithmetic."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.cluster import KMeans
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels import lloyd
from rai_tracker.kernels.sparse import padded, table_of

_RUNS_SEEDED_TOGETHER = 3
_ROUNDING = 1e-13
"""Squared distances closer than this, relative to the largest squared norm, may compare either way."""
_LARGEST_TIE = 1e200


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


class Run(NamedTuple):
    labels: np.ndarray
    centres: np.ndarray
    inertia: float
    iterations: int


class LeftToScikitLearn(Exception):
    """Its own arithmetic would decide this fit, or would be no slower."""


class Steps:
    """The seeding and the rounds of one fit."""

    def __init__(self, rows: Rows) -> None:
        if rows.sparse is None:
            raise LeftToScikitLearn
        self.rows, self.origin, self.sparse = rows, rows.origin, rows.sparse
        self.tie = _ROUNDING * self.sparse.norms.max()
        if not 0 < self.tie < _LARGEST_TIE:
            raise LeftToScikitLearn

    def best_run(self, count: int, runs: int, max_iter: int, tol: float, generator: np.random.RandomState) -> Run:
        best = None
        for done in range(0, runs, _RUNS_SEEDED_TOGETHER):
            for seeds in self._seeds(count, min(_RUNS_SEEDED_TOGETHER, runs - done), generator):
                run = self._iterate(seeds, max_iter, tol)
                if best is not None and _same_partition(run.labels, best.labels, count):
                    continue
                if best is not None and abs(run.inertia - best.inertia) <= len(run.labels) * self.tie:
                    raise LeftToScikitLearn
                if best is None or run.inertia < best.inertia:
                    best = run
        assert best is not None
        return best

    def _seeds(self, count: int, runs: int, generator: np.random.RandomState) -> np.ndarray:
        """Greedy k-means++: of a few rows drawn by their squared distance, the one that lowers its sum the most.

        Gives a line of rows for each run. The runs share their passes over the table.
        """
        rows, tries = len(self.rows), 2 + int(np.log(count))
        drawn, uniforms = np.empty((runs, padded(tries)), np.intp), np.empty((runs, count - 1, tries))
        for run in range(runs):
            drawn[run] = generator.choice(rows, p=np.full(rows, 1 / rows))
            uniforms[run] = generator.uniform(size=(count - 1, tries))
        chosen, closest = np.empty((runs, count), np.intp), np.full((runs, rows), np.inf)
        products, running = np.empty((rows, drawn.size)), np.empty(rows)
        for cluster in range(count):
            table, potentials = self._table(drawn.ravel()), np.zeros(drawn.size)
            lloyd.try_seeds(self.sparse, table, closest, products, potentials)
            for run, tried in enumerate(potentials.reshape(drawn.shape)[:, :tries]):
                first, best = run * drawn.shape[1], tried.argmin()
                rivals = table[:-1, first + np.flatnonzero(tried <= tried[best] + rows * self.tie)]
                if (rivals != rivals[:, :1]).any():
                    raise LeftToScikitLearn
                chosen[run, cluster] = drawn[run, best]
                if cluster < count - 1:
                    lloyd.add_seed(products, first + best, self.sparse.norms, closest[run], running)
                    drawn[run, :tries] = np.minimum(
                        running.searchsorted(uniforms[run, cluster] * running[-1]), rows - 1
                    )
        return chosen

    def _iterate(self, seeds: np.ndarray, max_iter: int, tol: float) -> Run:
        rows, count, table = len(self.rows), len(seeds), self._table(seeds)
        # Every row starts outside the clusters, and in doubt.
        labels, sums = np.full(rows, count, dtype=np.uint32), np.zeros((count, len(table)))
        expiry, travel = np.zeros(rows), np.zeros(count + 1)
        scratch = np.empty(rows, dtype=np.uint32)

        def relabel() -> int:
            moves = lloyd.relabel(self.sparse, table, labels, sums, expiry, travel, scratch, self.tie)
            if moves < 0:
                raise LeftToScikitLearn
            return moves

        try:
            relabel()
        except LeftToScikitLearn:
            labels[:], expiry[:] = self._tied_labels(seeds), 0
            lloyd.sum_clusters(self.sparse, labels, sums)
        squares, mean = self.sparse.norms.sum(), sums[:, :-1].sum(axis=0) / rows
        tolerance = tol * (squares / rows - mean @ mean) / len(mean)
        iterations = 1
        while True:
            shift = lloyd.move_centres(sums, table, travel)
            if shift < 0:
                raise LeftToScikitLearn
            moves = relabel()
            if shift <= tolerance or iterations == max_iter:
                break
            iterations += 1
            if not moves:
                break
        inertia = max(0.0, float(squares + np.vdot(sums.T, table[:, :count])))
        centres = np.ascontiguousarray(self.origin - table[:-1, :count].T / 2)
        return Run(labels.astype(np.int32), centres, inertia, iterations)

    def _tied_labels(self, seeds: np.ndarray) -> np.ndarray:
        """The first labels, in scikit-learn's arithmetic. Seeds are rows, so whole numbers often lie between two."""
        centred, judge = self.rows.points, KMeans(len(seeds))
        centred -= centred.mean(axis=0)
        judge.cluster_centers_, judge._n_threads = centred[seeds], 1
        return judge.predict(centred)

    def _table(self, rows: np.ndarray) -> np.ndarray:
        """These rows as centres, in the form that `kernels.lloyd` describes."""
        return table_of(-2 * (self.rows.take(rows).points - self.origin), self.sparse.norms[rows])


def _same_partition(first: np.ndarray, second: np.ndarray, count: int) -> bool:
    renamed = np.zeros(count, dtype=second.dtype)
    renamed[first] = second
    return np.array_equal(renamed[first], second)
