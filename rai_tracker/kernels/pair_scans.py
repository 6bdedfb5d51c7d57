"""The passes over pairs that only some metrics need."""

import numpy as np
from numba import njit

from rai_tracker.kernels.pair_pass import by_cluster
from rai_tracker.kernels.rulers import TIE, Ruler, stripes
from rai_tracker.kernels.threads import in_order


def extremes(ruler: Ruler, codes: np.ndarray) -> tuple[float, float]:
    """The least distance across clusters, and the greatest within one."""
    order, _, ends = by_cluster(codes)
    ruler = ruler.take(order)

    def scan(rows: range) -> list[tuple[float, float]]:
        own_ends, tiles = ends[rows], ruler.tiles(rows, len(ruler))
        return [_extremes(tile, rows.start + 1 - first, own_ends - first) for first, tile in tiles]

    found = np.concatenate(list(in_order(scan, stripes(0, len(ruler)))))
    return float(found[:, 0].min()), float(found[:, 1].max())


def similarity_sums(ruler: Ruler, codes: np.ndarray, scale: float, slope: float) -> np.ndarray:
    """Per cluster, the sum over its pairs of (scale - slope * distance) / (scale + distance)."""
    order, _, ends = by_cluster(codes)
    ruler = ruler.take(order)

    def scan(rows: range) -> np.ndarray:
        sums, own_ends = np.zeros(len(rows)), ends[rows]
        for first, tile in ruler.tiles(rows, own_ends[-1]):
            _add_similarities(tile, rows.start + 1 - first, own_ends - first, scale, slope, sums)
        return sums

    return np.bincount(codes[order], np.concatenate(list(in_order(scan, stripes(0, len(ruler))))))


def nearest_rows(ruler: Ruler, rows: range, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, their neighbours and weights that add up to `count` a row: those tied for the last places share them."""
    distances = np.empty((len(rows), len(ruler)))
    ruler.fill(distances, rows.start, 0)
    distances[np.arange(len(rows)), rows] = np.inf
    radii = _ranked(distances, np.full((len(rows), count), np.inf))
    row, neighbour = np.divmod(np.flatnonzero(distances <= radii[:, None] * (1 + TIE)), len(ruler))
    tied = distances[row, neighbour] >= radii[row] * (1 - TIE)
    tie_weights = (count - np.bincount(row, ~tied)) / np.bincount(row, tied)
    return row + rows.start, neighbour, np.where(tied, tie_weights[row], 1.0)


@njit(cache=True, nogil=True)
def _extremes(tile: np.ndarray, start: int, ends: np.ndarray) -> tuple[float, float]:
    least, greatest = np.inf, 0.0
    for i in range(tile.shape[0]):
        end = max(min(ends[i], tile.shape[1]), 0)
        for j in range(max(start + i, 0), end):
            if tile[i, j] > greatest:
                greatest = tile[i, j]
        for j in range(end, tile.shape[1]):
            if tile[i, j] < least:
                least = tile[i, j]
    return least, greatest


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})
def _add_similarities(
    tile: np.ndarray, start: int, ends: np.ndarray, scale: float, slope: float, sums: np.ndarray
) -> None:
    for i in range(tile.shape[0]):
        total = 0.0
        for j in range(np.uint64(max(start + i, 0)), np.uint64(max(min(ends[i], tile.shape[1]), 0))):
            total += (scale - slope * tile[i, j]) / (scale + tile[i, j])
        sums[i] += total


@njit(cache=True, nogil=True)
def _ranked(distances: np.ndarray, least: np.ndarray) -> np.ndarray:
    """Keeps each row's least distances in order in `least`, and returns the last of them."""
    last = least.shape[1] - 1
    for i in range(distances.shape[0]):
        radius = np.inf
        for j in range(distances.shape[1]):
            if distances[i, j] < radius:
                place = last
                while place and least[i, place - 1] > distances[i, j]:
                    least[i, place] = least[i, place - 1]
                    place -= 1
                least[i, place] = distances[i, j]
                radius = least[i, last]
    return least[:, last]
