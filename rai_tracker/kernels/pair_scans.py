"""The passes over pairs that only some metrics need."""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from rai_tracker.kernels.pair_pass import by_cluster
from rai_tracker.kernels.pairwise import TIE, PairwiseDistances, stripes
from rai_tracker.kernels.threads import in_order


def extremes(pairwise: PairwiseDistances, codes: np.ndarray) -> tuple[float, float]:
    """The least distance across clusters, and the greatest within one."""
    order, _, ends = by_cluster(codes)
    pairwise = pairwise.take(order)

    def scan(rows: range) -> list[tuple[float, float]]:
        own_ends, tiles = ends[rows], pairwise.tiles(rows, len(pairwise))
        return [_extremes(tile, rows.start + 1 - first, own_ends - first) for first, tile in tiles]

    found = np.concatenate(list(in_order(scan, stripes(0, len(pairwise)))))
    return float(found[:, 0].min()), float(found[:, 1].max())


def similarity_sum(
    pairwise: PairwiseDistances, point_of_row: np.ndarray, codes: np.ndarray, scale: float, slope: float
) -> float:
    """The sum over the pairs of rows within clusters of (scale - slope * distance) / (scale + distance).

    `pairwise` holds each point once, however many rows lie there.
    """
    cells, rows_in_cell = np.unique(codes.astype(np.int64) * len(pairwise) + point_of_row, return_counts=True)
    (clusters, points), copies = np.divmod(cells, len(pairwise)), rows_in_cell.astype(float)
    ends, taken = by_cluster(clusters)[2], pairwise.take(points)

    def scan(rows: range) -> np.ndarray:
        sums, own_ends = np.zeros(len(rows)), ends[rows]
        for first, tile in taken.tiles(rows, own_ends[-1]):
            _add_similarities(tile, rows.start + 1 - first, own_ends - first, copies[first:], scale, slope, sums)
        return sums

    to_later_cells = np.concatenate(list(in_order(scan, stripes(0, len(taken)))))
    return float(np.sum(copies * (to_later_cells + (copies - 1) / 2)))


def neighbour_weights(pairwise: PairwiseDistances, copies: np.ndarray, rows: range, count: int) -> csr_array:
    """For these points, each standing for `copies` rows: how much one row of each point counts among their nearest.

    That is 1, or a share for those tied for the last of the `count` places. A row is no neighbour of itself.
    """
    distances = np.empty((len(rows), len(pairwise)))
    pairwise.fill(distances, rows.start, 0)
    radii = _radii(distances, rows.start, copies, np.full((len(rows), count), np.inf))
    row, neighbour = np.divmod(np.flatnonzero(distances <= radii[:, None] * (1 + TIE)), len(pairwise))
    tied = distances[row, neighbour] >= radii[row] * (1 - TIE)
    others = copies[neighbour] - (neighbour == row + rows.start)
    tie_weights = (count - np.bincount(row, others * ~tied)) / np.bincount(row, others * tied)
    return csr_array((np.where(tied, tie_weights[row], 1.0), (row, neighbour)), shape=distances.shape)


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
    tile: np.ndarray, start: int, ends: np.ndarray, copies: np.ndarray, scale: float, slope: float, sums: np.ndarray
) -> None:
    for i in range(tile.shape[0]):
        total = 0.0
        for j in range(np.uint64(max(start + i, 0)), np.uint64(max(min(ends[i], tile.shape[1]), 0))):
            total += copies[j] * (scale - slope * tile[i, j]) / (scale + tile[i, j])
        sums[i] += total


@njit(cache=True, nogil=True)
def _radii(distances: np.ndarray, first_row: int, copies: np.ndarray, least: np.ndarray) -> np.ndarray:
    """Keeps each row's least distances to other rows in order in `least`, and returns the last of them."""
    last = least.shape[1] - 1
    for i in range(distances.shape[0]):
        radius = np.inf
        for j in range(distances.shape[1]):
            if distances[i, j] < radius:
                others = copies[j] - (j == first_row + i)
                while others and distances[i, j] < radius:
                    place = last
                    while place and least[i, place - 1] > distances[i, j]:
                        least[i, place] = least[i, place - 1]
                        place -= 1
                    least[i, place] = distances[i, j]
                    radius = least[i, last]
                    others -= 1
    return least[:, last]
