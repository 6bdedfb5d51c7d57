"""Fair correlation clustering on a signed graph (Ahmadian, Epasto, Kumar and Mahdian, 2020)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist

from rai_tracker.algorithms.fair.decomposition import EXACT_ROWS, matched
from rai_tracker.algorithms.fair.fairlet_clusterer import FairletClusterer
from rai_tracker.algorithms.parameters import Count, Share

CHUNK_FAIRLETS = 500


@dataclass(eq=False, repr=False)
class Signed(FairletClusterer):
    """Calls the closest `positive_share` of pairs positive, and clusters fairlets to contradict the fewest signs.

    It finds the number of clusters itself. Every cluster holds the two groups at `ratio` or more evenly; left open,
    that is the best 1:q which the data meets. Clusters under `min_share` of the rows are dissolved into the others.
    Past 1,000 rows, signs are compared and searched on a sample, and other fairlets join the cluster that suits them.
    """

    positive_share: Share = 0.25
    ratio: str | float | None = None
    _: KW_ONLY
    fairlet_size: Count = 2
    min_share: Share = 0.0
    n_init: Count = 5
    random_state: Any = None

    def _cluster(
        self, points: np.ndarray, minority: np.ndarray, random: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        graph = SignedGraph(points, self.positive_share)
        fairlets = matched(points, minority, self.ratio_, graph.matching_costs)
        members = sparse.csr_array((np.ones(len(points), dtype=np.float32), (fairlets, np.arange(len(points)))))
        sizes = np.bincount(fairlets)
        shuffled = random.permutation(len(sizes))
        sample = shuffled[: max(1, int(np.sum(np.cumsum(sizes[shuffled]) <= EXACT_ROWS)))]
        signs = graph.between(members[sample], members[sample])
        np.fill_diagonal(signs, 0)
        searches = (settled(signs, random.permutation(len(signs))) for _ in range(self.n_init))
        found = max(searches, key=lambda labels: signs[labels[:, None] == labels].sum())

        held = np.bincount(found, sizes[sample])
        kept = np.flatnonzero(held >= np.clip(self.min_share * held.sum(), 1, held.max()))
        clusters, within = np.full(len(sizes), -1), found[:, None] == kept
        clusters[sample] = np.where(within.any(axis=1), within.argmax(axis=1), -1)
        others = np.flatnonzero(clusters < 0)
        for start in range(0, len(others), CHUNK_FAIRLETS):
            chunk = others[start : start + CHUNK_FAIRLETS]
            clusters[chunk] = (graph.between(members[chunk], members[sample]) @ within).argmax(axis=1)
        return fairlets, clusters


class SignedGraph:
    """The signs between rows, computed on demand. The first rows of the shuffled table are its sample."""

    def __init__(self, points: np.ndarray, positive_share: float) -> None:
        self.points, self.norms = points, np.einsum("ij,ij->i", points, points)
        self.sample = np.arange(min(len(points), EXACT_ROWS))
        # The margin keeps pairs that are tied at the cut on one side of it, whatever the rounding.
        self.reach = np.quantile(pdist(points[self.sample], "sqeuclidean"), positive_share) + 1e-12 * self.norms.max()

    def positive(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        squared = self.points[rows] @ (-2 * self.points[others].T)
        squared += self.norms[others]
        return (squared <= self.reach - self.norms[rows, None]).astype(np.float32)

    def matching_costs(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The number of rows towards which two rows' signs differ, plus one if their own pair is negative."""
        first, second = self.positive(rows, self.sample), self.positive(others, self.sample)
        differing = first.sum(axis=1)[:, None] + second.sum(axis=1) - 2 * first @ second.T
        return differing * (len(self.points) / len(self.sample)) + 1 - self.positive(rows, others)

    def between(self, first: sparse.csr_array, second: sparse.csr_array) -> np.ndarray:
        """1 where at least half the pairs between two fairlets are positive, else -1. Both are fairlets by rows."""
        positive = self.positive(first.indices, second.indices)
        counts = first[:, first.indices] @ positive @ second[:, second.indices].T
        return np.where(2 * counts >= np.outer(first.sum(axis=1), second.sum(axis=1)), 1.0, -1.0)


def settled(signs: np.ndarray, order: np.ndarray) -> np.ndarray:
    """From a cluster each, moves one node at a time to its best cluster, until no move removes a disagreement."""
    labels, moved = np.arange(len(signs)), True
    while moved:
        moved = False
        for node in order:
            pulls = np.bincount(labels, signs[node], minlength=len(labels))
            if pulls[best := pulls.argmax()] > pulls[labels[node]]:
                labels[node], moved = best, True
    return labels
