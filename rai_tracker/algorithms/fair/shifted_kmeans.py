"""k-means on rows that are shifted by their cell. A shift fills in a row's zeros, so it is kept as one further axis."""

from contextlib import suppress

import numpy as np
from sklearn.cluster import KMeans

from rai_tracker.algorithms.estimators.kmeans_steps import LeftToScikitLearn, Steps
from rai_tracker.algorithms.rows import Rows

_ROUNDS, _TOLERANCE = 30, 1e-4


def shifted_centres(
    points: np.ndarray, shifts: np.ndarray, cells: np.ndarray, count: int, runs: int, random: np.random.RandomState
) -> np.ndarray:
    """The centres of `KMeans` on `points + shifts`, to the last bit. Rows of one cell have the same shift."""
    shifted, state = points + shifts, random.get_state()
    with suppress(LeftToScikitLearn):
        run = _ShiftedSteps(points, shifts, cells, shifted).best_run(count, runs, _ROUNDS, _TOLERANCE, random)
        # The same labels give the same sums, so scikit-learn need only take the last step.
        last = KMeans(count, init=run.earlier_centres, n_init=1, max_iter=1, tol=0).fit(shifted)
        if np.abs(last.cluster_centers_ - run.centres).max() <= 1e-10 * np.abs(run.centres).max():
            return last.cluster_centers_
    random.set_state(state)
    return (
        KMeans(count, n_init=runs, max_iter=_ROUNDS, tol=_TOLERANCE, random_state=random).fit(shifted).cluster_centers_
    )


class _ShiftedSteps(Steps):
    def __init__(self, points: np.ndarray, shifts: np.ndarray, cells: np.ndarray, shifted: np.ndarray) -> None:
        names, firsts = np.unique(cells, return_index=True)
        self._shifts, self._width = shifts[firsts], points.shape[1]
        packed = Rows.of(np.hstack([points, cells[:, None] == names]))
        if packed.sparse is None:
            raise LeftToScikitLearn
        origin = packed.origin[: self._width] + packed.origin[self._width :] @ self._shifts
        moved = shifted - origin
        sparse = packed.sparse._replace(norms=np.einsum("ij,ij->i", moved, moved))
        super().__init__(Rows.of(shifted), origin, sparse, packed.table.rough)

    def _packed_table(self, table: np.ndarray) -> np.ndarray:
        return np.vstack([table[:-1], self._shifts @ table[:-1], table[-1:]])

    def _plain_sums(self, sums: np.ndarray) -> np.ndarray:
        return np.hstack([sums[:, : self._width] + sums[:, self._width : -1] @ self._shifts, sums[:, -1:]])
