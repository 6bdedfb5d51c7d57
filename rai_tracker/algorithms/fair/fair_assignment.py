"""The assignment step of fair k-means: the cheapest labels within a balance bound.

The linear program has a variable per row and cluster, but its dual has only a price per limit and cluster. Smoothing
the dual makes it differentiable, and lets identical rows divide between clusters.
"""

import numpy as np
from scipy.optimize import Bounds, minimize

from rai_tracker.algorithms.fair.share_bounds import TOLERANCE, ShareBounds
from rai_tracker.kernels.priced_assignment import soft_assign, transport

EXACTNESS_BUDGET = 0.004
"""The share of the cost that rounding may add, and again the share spent on removing the last row of excess."""


class FairAssignment:
    """Keeps its prices between calls, since they move little when the centres do."""

    def __init__(self, bounds: ShareBounds, k: int) -> None:
        self.bounds = bounds
        self.prices = np.zeros((len(bounds.matrix), k))
        self.shares = np.empty((len(bounds.cells), k))
        """How each row divides between the clusters at the present prices."""

    @property
    def offsets(self) -> np.ndarray:
        return self.bounds.matrix.T @ self.prices

    def reprice(self, costs: np.ndarray, temperature: float, steps: int) -> np.ndarray:
        """Climbs the smoothed dual for at most `steps` steps, and returns the fractional counts there."""
        matrix, cells = self.bounds.matrix, self.bounds.cells
        _, counts = soft_assign(costs, cells, self.offsets, temperature, self.shares)
        if np.max(np.where(self.prices > 0, np.abs(matrix @ counts), matrix @ counts), initial=0) < 0.05:
            return counts
        # A price acts on as many rows as its group has in its cluster; this unit evens out the curvature.
        expected = np.outer(self.bounds.cell_sizes, counts.sum(axis=0) + 1) / len(cells)
        unit = 1 / np.sqrt(matrix**2 @ expected + 1)

        def descent(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal counts
            self.prices = scaled.reshape(unit.shape) * unit * temperature
            value, counts = soft_assign(costs, cells, self.offsets, temperature, self.shares)
            return -value / temperature, -(matrix @ counts * unit).ravel()

        start = (self.prices / unit / temperature).ravel()
        options = {"maxiter": steps, "ftol": 0, "gtol": 0.01}
        best = minimize(descent, start, jac=True, method="L-BFGS-B", bounds=Bounds(0, np.inf), options=options)
        if not np.array_equal(self.prices, best.x.reshape(unit.shape) * unit * temperature):
            descent(best.x)
        return counts

    def labels(self, costs: np.ndarray, typical_cost: float) -> np.ndarray:
        """Whole rows within the bound. Poor prices could raise the cost, but never break the bound."""
        for softness in (0.01, 0.002):
            fractional = self.reprice(costs, softness * typical_cost, steps=60)
        bounds = self.bounds
        by_cell = np.split(np.argsort(bounds.cells, kind="stable"), np.cumsum(bounds.cell_sizes)[:-1])
        counts = bounds.rounded(bounds.nearest_within(fractional))
        labels = self._moved(costs, by_cell, counts, costs.argmin(axis=1))
        counts = self._undo_dear_rounding(costs, labels)
        for allowed, budget in ((1.0, np.inf), (0.0, EXACTNESS_BUDGET)):
            if np.max(bounds.matrix @ counts, initial=0) > allowed + TOLERANCE:
                counts = bounds.tightened(counts, self._move_costs(costs, labels), allowed)
                tighter, rows = self._moved(costs, by_cell, counts, labels), np.arange(len(costs))
                if costs[rows, tighter].sum() / (1 + budget) <= costs[rows, labels].sum():
                    labels = tighter
        return labels

    def _undo_dear_rounding(self, costs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Sends the dearest rows back to their nearest centre, within one row of the bound, and gives the counts.

        Rounding up a fraction of a row in a remote cluster can cost a small table over 1%.
        """
        paid, k = costs[np.arange(len(costs)), labels], costs.shape[1]
        overspent = paid.sum() - (1 + EXACTNESS_BUDGET) * np.vdot(self.shares, costs)
        savings, counts = paid - costs.min(axis=1), self.bounds.counts(labels, k)
        for row in np.argsort(-savings)[:k]:
            cell, nearest, trial = self.bounds.cells[row], costs[row].argmin(), counts.copy()
            trial[cell, labels[row]] -= 1
            trial[cell, nearest] += 1
            if overspent > 0 and trial.any(axis=0).all() and np.max(self.bounds.matrix @ trial, initial=0) <= 1:
                counts, labels[row], overspent = trial, nearest, overspent - savings[row]
        return counts

    def _moved(
        self, costs: np.ndarray, by_cell: list[np.ndarray], counts: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        """`labels`, with each cell that does not have these counts placed anew at least cost."""
        labels, offsets = labels.copy(), self.offsets
        for cell in np.flatnonzero((self.bounds.counts(labels, costs.shape[1]) != counts).any(axis=1)):
            labels[by_cell[cell]] = transport(costs[by_cell[cell]], counts[cell], offsets[cell])
        return labels

    def _move_costs(self, costs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Per cell and pair of clusters, what the cheapest move of one row adds at the present prices."""
        cells, k = self.bounds.cells, costs.shape[1]
        extra = self.offsets[cells]
        extra += costs
        extra -= np.take_along_axis(extra, labels[:, None], axis=1)
        np.maximum(extra, 0, out=extra)
        cheapest = np.full((k, len(self.bounds.cell_sizes) * k), extra.max())
        for target in range(k):
            np.minimum.at(cheapest[target], cells * k + labels, extra[:, target])
        return cheapest.T.reshape(-1, k, k)
