"""Partitions that may be natural: many ways to cut the rows, each merged until only gaps are left."""

import warnings
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from rai_tracker.algorithms.clustering import variance_shares
from rai_tracker.algorithms.estimators.kmeans import BoundedKMeans
from rai_tracker.algorithms.natural.gaps import Border, GapTest
from rai_tracker.algorithms.natural.pieces import FAITHFUL, TiedPieces, imitating, least_kept

_COUNTS = (*range(2, 10), 14, 20)
_MIXTURE_STEPS = 30
_SLACK = 0.05
_FEW = 3
_TELLING_SHARE = 0.05


def finest_partition(points: np.ndarray, smallest: int, seed: int) -> tuple[TiedPieces, np.ndarray]:
    """As pieces, with the segment of each: one piece where no gap is found."""
    test = GapTest(points, seed)
    codes = _finest(test, smallest, seed, 2)
    telling = variance_shares(points, codes) > _TELLING_SHARE
    # Many columns that have nothing to do with the segments blur the small ones, so look again without them.
    # It takes a few segments and columns to tell which those are, and few columns would show gaps of rounding.
    if min(codes.max() + 1, telling.sum(), (~telling).sum()) >= _FEW:
        closer = GapTest(points[:, telling], seed)
        if (finer := _finest(closer, smallest, seed, codes.max() + 2)).max() > codes.max():
            test, codes = closer, finer
    while True:  # Pieces that put the rows elsewhere must pass the test too.
        pieces, segments = imitating(points, codes, seed)
        placed = segments[pieces.settled(points).place(points)]
        # One stray row has links enough to hide an island, so a faithful copy is not tested again.
        if least_kept(codes, placed) >= FAITHFUL:
            return pieces, segments
        if (confirmed := _merged(test, placed, smallest)).max() == codes.max():
            return pieces, segments
        codes = confirmed


def _finest(test: GapTest, smallest: int, seed: int, fewest: int) -> np.ndarray:
    found = [_merged(test, labels, smallest) for labels in _cuts(test, smallest, seed, fewest)]
    if not (most := max(codes.max() for codes in found)):
        return found[0]
    finest = {codes.tobytes(): codes for codes in found if codes.max() == most}.values()
    return _polished(test, min(finest, key=lambda codes: _border_level(test, codes)), smallest)


def _cuts(test: GapTest, smallest: int, seed: int, fewest: int) -> Iterator[np.ndarray]:
    yield test.components()
    points = test.points
    for count in (count for count in _COUNTS if fewest <= count <= 2 * len(points) / smallest):
        with warnings.catch_warnings(action="ignore"):
            labels = BoundedKMeans(count, n_init=2, random_state=seed).fit_predict(points)
        yield labels
        yield TiedPieces.of(points, labels).blended(points, _MIXTURE_STEPS).place(points)


def _merged(test: GapTest, labels: np.ndarray, smallest: int) -> np.ndarray:
    """The clusters joined, shallowest border first, until all are apart and none is too small."""
    codes = np.unique(labels, return_inverse=True)[1]
    links = test.links(codes)
    np.fill_diagonal(links, 0)
    members = {code: np.flatnonzero(codes == code) for code in range(len(links))}
    borders: dict[tuple[int, int], Border] = {}

    def nearest(code: int) -> int:
        middle = test.points[members[code]].mean(axis=0)
        distances = {c: np.square(test.points[rows] - middle).sum(axis=1).min() for c, rows in members.items()}
        return max(members.keys() - {code}, key=lambda other: (links[code, other], -distances[other]))

    def shallowest() -> tuple[int, int] | None:
        pairs = list(combinations([code for code in members if not test.is_island(links[code].sum())], 2))
        # Most pairs of many small clusters do not touch, so those are tested only when no other is left to join.
        for touching in (True, False):
            tested = [pair for pair in pairs if (links[pair] > 0) == touching]
            for one, other in tested:
                if (one, other) not in borders:
                    borders[one, other] = test.border(members[one], members[other])
            if failing := [pair for pair in tested if not borders[pair].is_gap]:
                return max(failing, key=lambda pair: (borders[pair].level, links[pair]))
        return None

    while len(members) > 1:
        least = min(members, key=lambda code: len(members[code]))
        if (pair := (nearest(least), least) if len(members[least]) < smallest else shallowest()) is None:
            break
        kept, gone = pair
        members[kept] = np.concatenate([members[kept], members.pop(gone)])
        links[kept] += links[gone]
        links[:, kept] += links[:, gone]
        links[gone] = links[:, gone] = links[kept, kept] = 0
        borders = {others: border for others, border in borders.items() if kept not in others}
    for code, rows in enumerate(members.values()):
        codes[rows] = code
    return codes


def _polished(test: GapTest, codes: np.ndarray, smallest: int) -> np.ndarray:
    """With borders moved to where a tied mixture puts them, unless that makes them thicker, as it does for rings."""
    moved = TiedPieces.of(test.points, codes).blended(test.points, _MIXTURE_STEPS).place(test.points)
    if _merged(test, moved, smallest).max() != codes.max():
        return codes
    return moved if _border_level(test, moved) <= _border_level(test, codes) + _SLACK * codes.max() else codes


def _border_level(test: GapTest, codes: np.ndarray) -> float:
    """Of all borders together; lower is clearer."""
    members = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    return sum(test.border(*pair).level for pair in combinations(members, 2))
