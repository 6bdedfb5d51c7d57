"""Counts of distances around a cut, which find an exact quantile without storing the distances below it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from rai_tracker.kernels.pairwise import TIE, PairwiseDistances

_SAMPLED_PAIRS = 500_000
_LEAST_ROWS_SAMPLED = 200
_STANDARD_ERRORS = 4.0
_RUN = 32


@dataclass(frozen=True)
class Band:
    """The distances from `low` to `high`, both included."""

    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Tally:
    """How many distances lie below a band, and how often each one inside it occurs."""

    below: int
    values: np.ndarray
    counts: np.ndarray

    @staticmethod
    def of(below: int, found: Sequence[np.ndarray]) -> Tally:
        return Tally(below, *np.unique(np.concatenate([np.empty(0), *found]), return_counts=True))

    @staticmethod
    def joined(parts: Sequence[Tally]) -> Tally:
        values, counts = np.concatenate([p.values for p in parts]), np.concatenate([p.counts for p in parts])
        return Tally(sum(part.below for part in parts), values, counts)

    def split(self, band: Band) -> tuple[int, int]:
        """The number of distances below a narrower band, and inside it."""
        lower = self.values < band.low
        inside = ~lower & (self.values <= band.high)
        return self.below + int(self.counts[lower].sum()), int(self.counts[inside].sum())

    def ties_at(self, rank: int, band: Band) -> Band | None:
        """The distances tied with the rank-th smallest, or None if the tallied `band` does not hold them all."""
        if not self.below < rank <= self.below + self.counts.sum():
            return None
        order = np.argsort(self.values)
        cut = float(self.values[order[np.searchsorted(np.cumsum(self.counts[order]), rank - self.below)]])
        ties = Band(cut * (1 - TIE), cut * (1 + TIE))
        return ties if band.low <= ties.low and ties.high <= band.high else None


def likely_bands(pairwise: PairwiseDistances, share: float) -> Iterator[Band]:
    """Ever wider bands around this quantile of the distances. The first nearly always holds it; the last must."""
    if len(pairwise) >= _LEAST_ROWS_SAMPLED:
        sample = _sampled_distances(pairwise)
        margin = _STANDARD_ERRORS * np.sqrt(share * (1 - share) * len(sample)) + 1
        while margin < len(sample):
            low, high = int(share * len(sample) - margin), int(share * len(sample) + margin)
            yield Band(
                float(sample[low]) * (1 - 2 * TIE) if low > 0 else 0.0,
                float(sample[high]) * (1 + 2 * TIE) if high < len(sample) else np.inf,
            )
            margin *= 4
    yield Band(0.0, np.inf)


def _sampled_distances(pairwise: PairwiseDistances) -> np.ndarray:
    """In order. Shuffled rows meet in square tiles, each row in one, so all weigh the same."""
    rows = len(pairwise)
    side = min(2 * _SAMPLED_PAIRS // rows + 1, rows // 16)
    shuffled = pairwise.take(np.random.default_rng(0).permutation(rows))  # The seed moves no result.
    tiles = np.empty((rows // (2 * side), side, side))
    for index, tile in enumerate(tiles):
        shuffled.fill(tile, 2 * index * side, (2 * index + 1) * side)
    return np.sort(tiles, axis=None)


@njit(cache=True, nogil=True)
def tally_tile(
    tile: np.ndarray, column: int, starts: np.ndarray, stops: np.ndarray, low: float, high: float, found: np.ndarray
) -> tuple[int, int]:
    """In each row, from its start to its stop: counts distances under the band, and copies those in it to `found`."""
    below = kept = 0
    for i in range(tile.shape[0]):
        start, stop = max(starts[i] - column, 0), min(stops[i] - column, tile.shape[1])
        # Counting vectorises and copying does not, so only the rare runs that touch the band are read twice.
        for first in range(start, stop, _RUN):
            under = reached = 0
            offset, length = np.uint64(first), np.uint64(min(_RUN, stop - first))
            for j in range(length):
                under += tile[i, offset + j] < low
                reached += tile[i, offset + j] <= high
            below += under
            if reached > under:
                for j in range(length):
                    distance = tile[i, offset + j]
                    if (distance >= low) & (distance <= high):
                        found[kept] = distance
                        kept += 1
    return below, kept
