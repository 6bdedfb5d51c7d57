"""The gap test: two clusters are apart if their border is thinner than their middles."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

TESTED_ROWS = 3_000
MOST_AXES = 40
NEIGHBOURS = 10
FEWEST_ROWS = 10
"""Of a cluster whose discriminant can be fitted on one half and applied to the other."""
_SHRINKAGE = 0.05
_LEAST_EVIDENCE = 3.0
"""Standard errors by which the valley must lie under the peak."""
_HIGHEST_VALLEY = 0.7
_HIGHEST_DIP, _LEAST_DIP_EVIDENCE = 0.75, 2.0
_MOST_LINKS = 0.6
_THIN_BORDERS = ((_MOST_LINKS, 5.0), (0.35, 4.0))
"""A share of links, with the standard errors that it needs: more than the valley's, as one row makes several links."""
_CUT_DEPTHS = (0.35, 0.5, 0.65)
_ISLAND_LINKS = 5
_WIDEST_STEP = 2.5
"""A space between two values that is this many times those beside it is a gap, not a step of rounding."""


class Border(NamedTuple):
    is_gap: bool
    level: float
    """The border's density over that of the thinner middle: near 1 for a cut through one population."""
    evidence: float = 0.0
    """The standard errors by which its valley lies under that middle."""

    @property
    def is_dip(self) -> bool:
        """Small clusters settle between chance clumps, so a thin border alone shows little."""
        return self.level <= _HIGHEST_DIP and self.evidence >= _LEAST_DIP_EVIDENCE


class GapTest:
    """Rows as the test sees them, with the links between near neighbours."""

    def __init__(self, points: np.ndarray, seed: int) -> None:
        generator = np.random.default_rng(seed)
        self.points = _spread_over_steps(points, generator)
        if points.shape[1] > MOST_AXES:
            self.points = PCA(min(MOST_AXES, len(points)), random_state=seed).fit_transform(self.points)
        self._halves = generator.permutation(len(points))
        search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(points) - 1), algorithm="brute")
        distances, self.neighbours = search.fit(self.points).kneighbors()
        starts = np.arange(len(points) + 1) * distances.shape[1]
        graph = csr_array((distances.ravel() + 1e-12, self.neighbours.ravel(), starts), shape=(len(points),) * 2)
        self._graph = graph.maximum(graph.T)
        # Along a line, rows have as many links where they are few as where they are many.
        variances = np.linalg.eigvalsh(np.atleast_2d(np.cov(self.points.T)))
        self._is_line = variances[-1] >= 0.99 * variances.sum()

    def components(self) -> np.ndarray:
        return connected_components(self._graph, directed=False)[1]

    def links(self, codes: np.ndarray) -> np.ndarray:
        """Clusters by clusters, in either direction."""
        count = codes.max() + 1
        pairs = codes[:, None] * count + codes[self.neighbours]
        directed = np.bincount(pairs.ravel(), minlength=count * count).reshape(count, count)
        return directed + directed.T

    def is_island(self, links_out: int) -> bool:
        return links_out <= _ISLAND_LINKS and not self._is_line

    def border(self, one: np.ndarray, other: np.ndarray) -> Border:
        """Between two clusters, given as the positions of their rows."""
        if min(len(one), len(other)) < FEWEST_ROWS:
            return Border(False, math.inf)
        one, other = (rows[np.argsort(self._halves[rows])] for rows in (one, other))
        along = self._projected(one, other)
        if along is None:
            return Border(False, math.inf)
        both = np.concatenate(along)
        counts = (np.abs(both[:, None] - [0, 1 / 3, 1 / 2, 2 / 3, 1]) <= 1 / 6).sum(axis=0)
        peak, valley = int(min(counts[0], counts[-1])), int(counts[1:-1].min())
        evidence = _evidence(peak, valley)
        is_valley = evidence >= _LEAST_EVIDENCE and valley <= _HIGHEST_VALLEY * peak
        level = valley / max(peak, 1)
        if self._is_line:
            return Border(is_valley, level, evidence)
        # A bent or thin population has a valley along any straight line, but as many links there as anywhere.
        across = self._links_between(one, other)
        through: float = min(
            self._links_between(rows[places <= middle], rows[places > middle])
            for rows, places, middle in zip((one, other), along, (0, 1), strict=True)
        )
        if is_valley and 0 < across <= _MOST_LINKS * through:
            through = min(through, self._fewest_links_within(one, other), self._fewest_links_within(other, one))
        share = across / max(through, 1)
        is_thin = not across or any(
            share <= most and _evidence(through, across) >= least for most, least in _THIN_BORDERS
        )
        return Border(is_valley and is_thin, (level + share) / 2, evidence)

    def _fewest_links_within(self, rows: np.ndarray, other: np.ndarray) -> float:
        """Across cuts that follow the border, at even depths into the cluster. A straight one may run along a bend."""
        ranks = (len(rows) * np.array(_CUT_DEPTHS)).astype(int)
        depths = dijkstra(self._graph, indices=other, min_only=True)[rows]
        limits = np.sort(depths)[ranks]
        cuts = [
            self._links_between(rows[depths < limit], rows[depths >= limit]) for limit in limits if limit < math.inf
        ]
        return min(cuts, default=math.inf)

    def _projected(self, one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """Places on Fisher's discriminant, with the medians at 0 and 1.

        Each half is placed by the other half's discriminant, as one fitted on the same rows invents a gap.
        """
        firsts, seconds = self.points[one], self.points[other]
        along = np.empty(len(one)), np.empty(len(other))
        for half in (0, 1):
            first, second = firsts[half::2], seconds[half::2]
            first_mean, second_mean = first.mean(axis=0), second.mean(axis=0)
            offsets = np.vstack([first - first_mean, second - second_mean])
            scatter = offsets.T @ offsets
            scatter.flat[:: len(scatter) + 1] += _SHRINKAGE * scatter.trace() / len(scatter) + 1e-12
            direction = np.linalg.solve(scatter, second_mean - first_mean)
            places = firsts[1 - half :: 2] @ direction, seconds[1 - half :: 2] @ direction
            start, end = (np.partition(part, len(part) // 2)[len(part) // 2] for part in places)
            if end <= start:
                return None
            for whole, part in zip(along, places, strict=True):
                whole[1 - half :: 2] = (part - start) / (end - start)
        return along

    def _links_between(self, one: np.ndarray, other: np.ndarray) -> int:
        side = np.zeros(len(self.points), np.int8)
        side[one], side[other] = 1, 2
        return int(
            np.count_nonzero(side[self.neighbours[one]] == 2) + np.count_nonzero(side[self.neighbours[other]] == 1)
        )


def set_apart(test: GapTest, codes: np.ndarray, tested: np.ndarray) -> list[bool]:
    """For each tested code: whether there is a gap between its cluster and every other one tested."""
    links = test.links(codes)
    members = [np.flatnonzero(codes == code) for code in tested]
    islands = [test.is_island(links[code].sum() - links[code, code]) for code in tested]
    apart = np.eye(len(tested), dtype=bool)
    for one, other in zip(*np.triu_indices(len(tested), 1), strict=True):
        is_gap = islands[one] or islands[other] or test.border(members[one], members[other]).is_gap
        apart[one, other] = apart[other, one] = is_gap
    return [bool(row.all()) for row in apart]


def largest_uncut(test: GapTest, codes: np.ndarray) -> float:
    """The share of one segment's rows that is left when the smaller side of each cut through a crowd is taken away.

    `codes` gives its rows' clusters from 1 up, and 0 to all other rows. A border that is thinner than the middles,
    though too thick for a gap, is no such cut: overlapping classes meet in one.
    """
    sizes = np.bincount(codes)
    if len(parts := [code for code in range(1, len(sizes)) if sizes[code] >= FEWEST_ROWS]) < 2:
        return 1.0
    links = test.links(np.where(np.isin(codes, parts), codes, 0))
    members = {code: np.flatnonzero(codes == code) for code in parts}
    crowds = DisjointSet(parts)
    for one, other in sorted(combinations(parts, 2), key=lambda pair: -links[pair]):
        is_open = links[one, other] and not crowds.connected(one, other)
        if is_open and not test.border(members[one], members[other]).is_dip:
            crowds.merge(one, other)
    cut_off = sum(sizes[[*crowd]].sum() - sizes[[*crowd]].max() for crowd in crowds.subsets())
    return 1 - float(cut_off / sizes[1:].sum())


def _evidence(more: float, fewer: float) -> float:
    """The standard errors between two counts."""
    return (more - fewer) / math.sqrt(max(more + fewer, 1))


def _spread_over_steps(points: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Each repeated value spread towards its neighbours, or whole numbers would look like gaps."""
    spread = np.array(points, dtype=float)
    draws: dict[bytes, np.ndarray] = {}
    for column in spread.T:
        values, ranks, copies = np.unique(column, return_inverse=True, return_counts=True)
        if not 1 < len(values) < len(column):
            continue
        spaces = np.diff(values)
        beside = np.maximum(np.append(spaces[1:], 0), np.append(0, spaces[:-1])) if len(spaces) > 1 else spaces
        steps = np.where(spaces > _WIDEST_STEP * beside, beside, spaces)
        below, above = np.append(steps[0], steps)[ranks] / 2, np.append(steps, steps[-1])[ranks] / 2
        # One scale recorded twice is spread alike in both, or its squares would touch only at their corners.
        scale = np.round((values - values[0]) / (values[-1] - values[0]), 6)
        shares = draws.setdefault(scale.tobytes() + ranks.tobytes(), generator.random(len(column)))
        column += np.where(copies[ranks] > 1, shares * (below + above) - below, 0)
    return spread
