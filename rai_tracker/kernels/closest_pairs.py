"""Where the closest pairs of rows end: an exact quantile of the distances, found without storing those below it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from rai_tracker.kernels.pairwise import TIE, PairwiseDistances, stripes
from rai_tracker.kernels.threads import in_order

_SAMPLED_PAIRS = 500_000
_LEAST_ROWS_SAMPLED = 200
_STANDARD_ERRORS = 4.0


@dataclass(frozen=True)
class Cut:
    """The closest `pairs` are those under `low`, and the share `tie_weight` of those from there to `high`."""

    pairs: int
    low: float
    high: float
    tie_weight: float


def closest_cut(pairwise: PairwiseDistances, share: float) -> Cut | None:
    """None where the distances overflow."""
    pairs = max(1, int(share * (len(pairwise) * (len(pairwise) - 1) // 2)))
    for least, most in likely_bands(pairwise, share):
        parts = list(in_order(partial(_tally, pairwise, least, most), stripes(0, len(pairwise))))
        below, (values, counts) = sum(part[0] for part in parts), np.hstack([part[1] for part in parts])
        if below < pairs <= below + counts.sum():
            order = np.argsort(values)
            last = values[order[np.searchsorted(np.cumsum(counts[order]), pairs - below)]]
            low, high = last * (1 - TIE), last * (1 + TIE)
            if least <= low and high <= most:
                closer, reached = counts[values < low].sum(), counts[values <= high].sum()
                return Cut(pairs, low, high, (pairs - below - closer) / (reached - closer))
    return None


def _tally(pairwise: PairwiseDistances, least: float, most: float, rows: range) -> tuple[int, np.ndarray]:
    """Of the distances to later rows: how many lie under a band, and each one inside it above how often it occurs."""
    below, inside = 0, []
    for first, tile in pairwise.tiles(rows, len(pairwise)):
        distances = tile[~np.tri(*tile.shape, dtype=np.bool_)] if first == rows.start else tile.ravel()
        is_below = distances < least
        below += int(np.count_nonzero(is_below))
        inside.append(distances.compress(is_below ^ (distances <= most)))
    return below, np.array(np.unique(np.concatenate(inside), return_counts=True))


def likely_bands(pairwise: PairwiseDistances, share: float) -> Iterator[tuple[float, float]]:
    """Ever wider bands around this quantile of the distances. The first nearly always holds it; the last must."""
    if len(pairwise) >= _LEAST_ROWS_SAMPLED:
        sample = _sampled_distances(pairwise)
        margin = _STANDARD_ERRORS * np.sqrt(share * (1 - share) * len(sample)) + 1
        while margin < len(sample):
            low, high = int(share * len(sample) - margin), int(share * len(sample) + margin)
            yield (
                float(sample[low]) * (1 - 2 * TIE) if low > 0 else 0.0,
                float(sample[high]) * (1 + 2 * TIE) if high < len(sample) else np.inf,
            )
            margin *= 4
    yield 0.0, np.inf


def _sampled_distances(pairwise: PairwiseDistances) -> np.ndarray:
    """In order. Shuffled rows meet in square tiles, each row in one, so all weigh the same."""
    rows = len(pairwise)
    side = min(2 * _SAMPLED_PAIRS // rows + 1, rows // 16)
    shuffled = pairwise.take(np.random.default_rng(0).permutation(rows))  # The seed moves no result.
    tiles = np.empty((rows // (2 * side), side, side))
    for index, tile in enumerate(tiles):
        shuffled.fill(tile, 2 * index * side, (2 * index + 1) * side)
    return np.sort(tiles, axis=None)
