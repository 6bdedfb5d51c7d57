"""Fair k-medoids through fairlets from a quadtree (Backurs, Indyk, Onak, Schieber, Vakilian and Wagner, 2019)."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from kmedoids import fasterpam
from sklearn.metrics import euclidean_distances

from rai_tracker.algorithms.fair.decomposition import plain
from rai_tracker.algorithms.fair.fairlet_clusterer import FairletClusterer, nearest_centres, representatives
from rai_tracker.algorithms.parameters import Count

DEPTH = 31
MEDOID_SAMPLE = 1500


@dataclass(eq=False, repr=False)
class HSTFairlets(FairletClusterer):
    """Makes fairlets as deep in a randomly shifted quadtree as `ratio` allows, and clusters them by k-medoids.

    Every cluster holds the two groups at `ratio` ("1:2" or 0.5) or more evenly. Left open, it is the best ratio that
    the data meets with fairlets of `fairlet_size` rows.
    """

    n_clusters: Count = 8
    ratio: str | float | None = None
    _: KW_ONLY
    fairlet_size: Count = 9
    random_state: Any = None

    def _cluster(
        self, points: np.ndarray, minority: np.ndarray, random: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        unit = (points - points.min(axis=0)) / (np.ptp(points, axis=0).max() or 1)
        grid = ((unit + random.random_sample(points.shape[1])) * 2 ** (DEPTH - 1)).astype(np.uint32)
        fairlets, count = np.empty(len(points), dtype=np.int64), 0
        for pool in _pools(grid, minority, self.ratio_):
            fairlets[pool] = count + plain(minority[pool], self.ratio_)
            count = fairlets[pool].max() + 1
        leaders = representatives(points, fairlets, self.n_clusters)
        sample = random.permutation(count)[: max(MEDOID_SAMPLE, self.n_clusters)]
        medoids = fasterpam(euclidean_distances(leaders[sample]), self.n_clusters, random_state=random, n_cpu=1).medoids
        return fairlets, nearest_centres(leaders, sample[medoids])


def _pools(grid: np.ndarray, group: np.ndarray, ratio: Fraction) -> Iterator[np.ndarray]:
    """Sets of rows that each meet the ratio: what each node withdraws from its children, and the leaves."""
    nodes = [np.arange(len(grid))]
    while nodes:
        rows = nodes.pop()
        cells = grid[rows]
        level = int((cells ^ cells[0]).max()).bit_length() - 1
        if level < 0 or len(rows) <= ratio.numerator + ratio.denominator:
            yield rows
            continue
        # A child is named by one bit per axis, so only the occupied ones ever exist.
        corners = np.ascontiguousarray(np.packbits((cells >> level & 1).astype(bool), axis=1))
        names, child = np.unique(corners.view(f"V{corners.shape[1]}").ravel(), return_inverse=True)
        slots = 2 * child + group[rows]
        order, counts = np.argsort(slots, kind="stable"), np.bincount(slots, minlength=2 * len(names))
        kept = kept_by_children(counts.reshape(-1, 2), ratio)
        stays = np.arange(len(rows)) < np.repeat(np.cumsum(counts) - counts + kept.ravel(), counts)
        rows, sizes = rows[order], kept.sum(axis=1)
        if not stays.all():
            yield rows[~stays]
        nodes += np.split(rows[stays], np.cumsum(sizes[sizes > 0]))[:-1]


def kept_by_children(counts: np.ndarray, ratio: Fraction) -> np.ndarray:
    """Children by groups: the rows that stay, such that each child and the pool of withdrawn rows meet the ratio."""
    p, q = ratio.as_integer_ratio()
    kept = np.minimum(counts, counts[:, ::-1] * q // p)
    scarce, ample = np.argsort((counts - kept).sum(axis=0))

    def lacking() -> int:
        pool = (counts - kept).sum(axis=0)
        return -(-pool[ample] * p // q) - pool[scarce]

    spare = kept[:, scarce] + -kept[:, ample] * p // q
    kept[:, scarce] -= np.clip(lacking() - (np.cumsum(spare) - spare), 0, spare)
    for child in np.flatnonzero(kept[:, ample] % q):
        if lacking() <= 0:
            break
        kept[child, [scarce, ample]] = kept[child, ample] // q * np.array([p, q])
    return kept
