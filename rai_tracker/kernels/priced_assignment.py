"""Assigning rows to clusters under prices, and under fixed cluster sizes."""

import heapq

import numpy as np
from numba import njit

NEGLIGIBLE = 20.0
"""A cluster this many temperatures dearer than a row's best would get 2e-9 of the row."""


@njit(cache=True)
def soft_assign(
    costs: np.ndarray, cells: np.ndarray, offsets: np.ndarray, temperature: float, shares: np.ndarray
) -> tuple[float, np.ndarray]:
    """Fills `shares` with each row's softmin over `costs + offsets[cell]`.

    Returns the sum of the soft minima, and its gradient by the offsets: the rows per cell and cluster.
    """
    k = costs.shape[1]
    counts = np.zeros(offsets.shape)
    total, sharpness = 0.0, 1 / temperature
    for row in range(len(costs)):
        cell, best, weight = cells[row], np.inf, 0.0
        for j in range(k):
            best = min(best, costs[row, j] + offsets[cell, j])
        for j in range(k):
            gap = (costs[row, j] + offsets[cell, j] - best) * sharpness
            share = 0.0 if gap > NEGLIGIBLE else 1.0 if gap == 0 else np.exp(-gap)
            shares[row, j] = share
            weight += share
        total += best if weight == 1 else best - temperature * np.log(weight)
        scale = 1 / weight
        for j in range(k):
            shares[row, j] *= scale
            counts[cell, j] += shares[row, j]
    return total, counts


@njit(cache=True)
def transport(costs: np.ndarray, sizes: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """The cheapest labels that give the clusters these sizes. Good starting `prices` only make it faster.

    Successive shortest paths between clusters. The edge a -> b is the row of a that moves to b most cheaply.
    """
    n, k = costs.shape
    prices, surplus = prices.copy(), -sizes
    labels = np.empty(n, dtype=np.int64)
    for row in range(n):
        labels[row] = np.argmin(costs[row] + prices)
        surplus[labels[row]] += 1
    moves = [[(np.inf, -1)] for _ in range(k * k)]
    for row in range(n):
        _offer(moves, costs, row, labels[row])
    while surplus.max() > 0:
        distance = np.where(surplus > 0, 0.0, np.inf)
        mover, settled = np.full(k, -1), np.zeros(k, dtype=np.bool_)
        while True:
            a = np.argmin(np.where(settled, np.inf, distance))
            if surplus[a] < 0:
                break
            settled[a] = True
            for b in range(k):
                if not settled[b]:
                    heap = moves[a * k + b]
                    while heap[0][1] >= 0 and labels[heap[0][1]] != a:
                        heapq.heappop(heap)
                    through = distance[a] + heap[0][0] + prices[b] - prices[a]
                    if through < distance[b]:
                        distance[b], mover[b] = through, heap[0][1]
        for b in range(k):
            prices[b] -= min(distance[b], distance[a])
        surplus[a] += 1
        while mover[a] >= 0:
            row = mover[a]
            _offer(moves, costs, row, a)
            labels[row], a = a, labels[row]
        surplus[a] -= 1
    return labels


@njit(cache=True)
def _offer(moves: list[list[tuple[float, int]]], costs: np.ndarray, row: int, home: int) -> None:
    k = costs.shape[1]
    for other in range(k):
        if other != home:
            heapq.heappush(moves[home * k + other], (costs[row, other] - costs[row, home], row))
