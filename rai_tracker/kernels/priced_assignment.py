"""Assigning rows to clusters under prices, and under fixed cluster sizes."""

import heapq

import numpy as np
from numba import njit

NEGLIGIBLE = 20.0
"""A cluster this many temperatures dearer than a row's best would get 2e-9 of the row."""
_BATCH_ROWS = 256


@njit(cache=True)
def soft_assign(
    costs: np.ndarray, cells: np.ndarray, offsets: np.ndarray, temperature: float, shares: np.ndarray
) -> tuple[float, np.ndarray]:
    """Fills `shares` with each row's softmin over `costs + offsets[cell]`.

    Returns the sum of the soft minima, and its gradient by the offsets: the rows per cell and cluster.
    """
    k = np.uint64(costs.shape[1])
    counts = np.zeros(offsets.shape)
    total, sharpness = 0.0, 1 / temperature
    # Few shares need an exponential, and few rows a logarithm. Listing those spares a branch that cannot be predicted.
    flat, minima, weights = shares.reshape(-1), np.empty(_BATCH_ROWS), np.empty(_BATCH_ROWS)
    listed = np.empty(_BATCH_ROWS * costs.shape[1] + 1, np.uint64)
    for first in range(0, len(costs), _BATCH_ROWS):
        top, size, found = np.uint64(first), np.uint64(min(_BATCH_ROWS, len(costs) - first)), np.uint64(0)
        for at in range(size):
            row, cell, best = top + at, np.uint64(cells[top + at]), np.inf
            for j in range(k):
                best = min(best, costs[row, j] + offsets[cell, j])
            minima[at] = best
            for j in range(k):
                gap = (costs[row, j] + offsets[cell, j] - best) * sharpness
                is_soft = (gap != 0) & (not gap > NEGLIGIBLE)
                shares[row, j], listed[found] = gap if is_soft else np.float64(gap == 0), row * k + j
                found += np.uint64(is_soft)
        for place in listed[:found]:
            flat[place] = np.exp(-flat[place])
        found = np.uint64(0)
        for at in range(size):
            row, cell, weight = top + at, np.uint64(cells[top + at]), 0.0
            for j in range(k):
                weight += shares[row, j]
            scale, weights[at], listed[found] = 1 / weight, weight, at
            found += np.uint64(weight != 1)
            for j in range(k):
                shares[row, j] *= scale
                counts[cell, j] += shares[row, j]
        for place in listed[:found]:
            minima[place] -= temperature * np.log(weights[place])
        for at in range(size):
            total += minima[at]
    return total, counts


def transport(costs: np.ndarray, sizes: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """The cheapest labels that give the clusters these sizes. Good starting `prices` only make it faster."""
    labels, k = (costs + prices).argmin(axis=1), len(sizes)
    surplus = np.bincount(labels, minlength=k) - sizes
    # Arrays are made here because NumPy calls in the loop would triple its compile time.
    scratch = np.empty(k), np.empty(k, dtype=np.int64), np.empty(k, dtype=bool)
    _augment(costs, labels, surplus, prices.copy(), surplus[surplus > 0].sum(), *scratch)
    return labels


@njit(cache=True)
def _augment(
    costs: np.ndarray,
    labels: np.ndarray,
    surplus: np.ndarray,
    prices: np.ndarray,
    paths: int,
    distance: np.ndarray,
    mover: np.ndarray,
    settled: np.ndarray,
) -> None:
    """Successive shortest paths between clusters. The edge a -> b is the row of a that moves to b most cheaply."""
    n, k = costs.shape
    moves = [[(np.inf, -1)] for _ in range(k * k)]
    for row in range(n):
        _offer(moves, costs, row, labels[row])
    for _ in range(paths):
        for b in range(k):
            distance[b], mover[b], settled[b] = 0.0 if surplus[b] > 0 else np.inf, -1, False
        while True:
            a, reach = 0, np.inf
            for b in range(k):
                if not settled[b] and distance[b] < reach:
                    a, reach = b, distance[b]
            if surplus[a] < 0:
                break
            settled[a] = True
            for b in range(k):
                if not settled[b]:
                    heap = moves[a * k + b]
                    while heap[0][1] >= 0 and labels[heap[0][1]] != a:
                        heapq.heappop(heap)
                    through = reach + heap[0][0] + prices[b] - prices[a]
                    if through < distance[b]:
                        distance[b], mover[b] = through, heap[0][1]
        for b in range(k):
            prices[b] -= min(distance[b], reach)
        surplus[a] += 1
        while mover[a] >= 0:
            row = mover[a]
            _offer(moves, costs, row, a)
            labels[row], a = a, labels[row]
        surplus[a] -= 1


@njit(cache=True)
def _offer(moves: list[list[tuple[float, int]]], costs: np.ndarray, row: int, home: int) -> None:
    k = costs.shape[1]
    for other in range(k):
        if other != home:
            heapq.heappush(moves[home * k + other], (costs[row, other] - costs[row, home], row))
