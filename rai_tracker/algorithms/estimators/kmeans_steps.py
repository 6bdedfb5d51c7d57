"""The seeding and the rounds of k-means, with scikit-learn's random draws and labels."""

from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans

from rai_tracker.algorithms.rows import Rows
from rai_tracker.kernels import lloyd
from rai_tracker.kernels.sparse import padded, table_of

_RUNS_SEEDED_TOGETHER = 3
_ROUNDING = 1e-13
"""Squared distances closer than this, relative to the largest squared norm, may compare either way."""
_LARGEST_TIE = 1e200


class Run(NamedTuple):
    labels: np.ndarray
    centres: np.ndarray
    inertia: float
    iterations: int


class LeftToScikitLearn(Exception):
    """Its own arithmetic would decide this fit, or would be no slower."""


class Steps:
    """Those of one fit."""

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
