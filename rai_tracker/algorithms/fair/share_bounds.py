"""A balance bound as linear limits on how many rows of each cell a cluster holds.

A cell is one combination of groups, such as one race and one sex. `counts` are always cells by clusters.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

TOLERANCE = 1e-9


class ShareBounds:
    """Counts keep the bound when `matrix @ counts <= 0`. An entry above 0 is the excess, in rows."""

    def __init__(self, codes: np.ndarray, balance: float) -> None:
        self.cells = np.zeros(len(codes), dtype=np.int64)
        for column in codes.T:
            _, first_rows, self.cells = np.unique(
                self.cells * (column.max() + 2) + column + 1, return_index=True, return_inverse=True
            )
        self.cell_sizes = np.bincount(self.cells)
        self.members = [np.arange(column.max() + 1)[:, None] == column for column in codes[first_rows].T]
        """Per sensitive column, groups by cells: whether the cell lies in the group."""
        self.by_group = []
        """Per sensitive column, its limits by its groups: a floor for each group, then a ceiling for each."""
        for member in self.members:
            sizes = member @ self.cell_sizes
            shares, own = (sizes / sizes.sum())[:, None], np.eye(len(member))
            self.by_group.append(np.vstack([balance * shares - own, own - shares / np.maximum(balance, shares)]))
        self.matrix = np.vstack([limits @ member for limits, member in zip(self.by_group, self.members, strict=True)])

    def counts(self, labels: np.ndarray, k: int) -> np.ndarray:
        return np.bincount(self.cells * k + labels, minlength=len(self.cell_sizes) * k).reshape(-1, k)

    def group_offsets(self, prices: np.ndarray) -> list[np.ndarray]:
        """The limits' prices as one groups-by-clusters array per sensitive column."""
        parts = np.split(prices, np.cumsum([len(limits) for limits in self.by_group])[:-1])
        return [limits.T @ part for limits, part in zip(self.by_group, parts, strict=True)]

    def balance(self, counts: np.ndarray) -> float:
        """The least ratio, either way round, of a group's share in a cluster to its share overall."""
        least = 1.0
        for member in self.members:
            held = member @ counts
            held = held[:, held.any(axis=0)]
            found, expected = held / held.sum(axis=0), held.sum(axis=1, keepdims=True) / held.sum()
            least = np.min(np.minimum(found, expected) / np.maximum(found, expected), initial=least)
        return float(least)

    def nearest_within(self, counts: np.ndarray) -> np.ndarray:
        """The closest fractional counts that keep the bound and give every cluster a row.

        Dealing each cell out evenly does both, so this small linear program always has a solution.
        """
        cells, k = counts.shape
        limits = np.vstack([self.matrix, -np.ones(cells)])
        room = -limits @ counts
        room[-1] -= 1
        if room.min() > -0.01:
            return counts
        gains, totals = sparse.kron(limits, sparse.eye(k)), sparse.kron(sparse.eye(cells), np.ones((1, k)))
        added, removed = linprog(
            np.ones(2 * counts.size),
            A_ub=sparse.hstack([gains, -gains]),
            b_ub=room.ravel() + 1e-6,
            A_eq=sparse.hstack([totals, -totals]),
            b_eq=np.zeros(cells),
            bounds=np.column_stack([np.zeros(2 * counts.size), np.append(np.full(counts.size, np.inf), counts)]),
        ).x.reshape(2, cells, k)
        return np.maximum(counts + added - removed, 0)

    def rounded(self, counts: np.ndarray) -> np.ndarray:
        """Whole counts with the same cell sizes and no empty cluster. Each cell offsets the errors of those before."""
        whole = np.floor(counts).astype(np.int64)
        sums = np.vstack([*self.members, np.ones(len(counts))])
        owed = np.zeros((len(sums), counts.shape[1]))
        for cell, fractions in enumerate(counts - whole):
            owed += np.outer(sums[:, cell], fractions)
            need = np.where(fractions > 0.01, sums[:, cell] @ owed, fractions - counts.sum())
            raised = np.argsort(-need, kind="stable")[: self.cell_sizes[cell] - whole[cell].sum()]
            whole[cell, raised] += 1
            owed[:, raised] -= sums[:, [cell]]
        for empty in np.flatnonzero(~whole.any(axis=0)):
            donor = whole.sum(axis=0).argmax()
            whole[whole[:, donor].argmax(), [donor, empty]] += [-1, 1]
        return whole

    def tightened(self, counts: np.ndarray, move_costs: np.ndarray, allowed: float) -> np.ndarray:
        """Moves single rows for as long as that lowers the excess beyond `allowed` rows, best value first.

        `move_costs[cell, a, b]` estimates the cost of moving one of the cell's rows from cluster a to b.
        """
        counts, step = counts.copy(), self.matrix[:, :, None]

        def penalty(excess: np.ndarray) -> np.ndarray:
            over = np.maximum(excess - allowed, 0)
            return (over + over**2).sum(axis=0)

        while True:
            excess = (self.matrix @ counts)[:, None, :]
            now = penalty(excess)
            leaving = np.where((counts > 0) & (counts.sum(axis=0) > 1), now - penalty(excess - step), -np.inf)
            relief = leaving[:, :, None] + (now - penalty(excess + step))[:, None, :]
            helps = (relief > TOLERANCE) & ~np.eye(counts.shape[1], dtype=bool)
            if not helps.any():
                return counts
            cell, source, target = np.argwhere(helps)[np.argmin(move_costs[helps] / relief[helps])]
            counts[cell, [source, target]] += [-1, 1]
