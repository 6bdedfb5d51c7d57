"""Fair correlation clustering on a signed graph (Ahmadian, Epasto, Kumar and Mahdian, 2020)."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist

from rai_tracker.algorithms.fair.decomposition import EXACT_ROWS, matched
from rai_tracker.algorithms.fair.fairlet_clusterer import FairletClusterer
from rai_tracker.algorithms.fair.inputs import check_count, check_share
from rai_tracker.kernels.signed_search import settle

CHUNK_FAIRLETS = 500


class Signed(FairletClusterer):
    """Calls the closest `positive_share` of pairs positive, and clusters fairlets to contradict the fewest signs.

    It finds the number of clusters itself. Every cluster holds the two groups at `ratio` or more evenly; left open,
    that is the best 1:q which the data meets. Clusters under `min_share` of the rows are dissolved into the others.
    Past 1,000 rows, signs are compared and searched on a sample, and other fairlets join the cluster that suits them.
    """

    def __init__(
        self,
        positive_share: float = 0.25,
        ratio: str | float | None = None,
        *,
        fairlet_size: int = 2,
        min_share: float = 0.0,
        n_init: int = 5,
        random_state: Any = None,
    ) -> None:
        self.positive_share = positive_share
        self.ratio = ratio
        self.fairlet_size = fairlet_size
        self.min_share = min_share
        self.n_init = n_init
        self.random_state = random_state

    def _cluster(
        self, points: np.ndarray, minority: np.ndarray, random: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        check_share("positive_share", self.positive_share)
        check_share("min_share", self.min_share)
        check_count("n_init", self.n_init)
        graph = SignedGraph(points, self.positive_share)
        fairlets = matched(points, minority, self.ratio_, graph.matching_costs)
        members = sparse.csr_array((np.ones(len(points), dtype=np.float32), (fairlets, np.arange(len(points)))))
        sizes = np.bincount(fairlets)
        shuffled = random.permutation(len(sizes))
        sample = shuffled[: max(1, int(np.sum(np.cumsum(sizes[shuffled]) <= EXACT_ROWS)))]
        signs = graph.between(members[sample], members[sample])
        np.fill_diagonal(signs, 0)
        found = max((_searched(signs, random) for _ in range(self.n_init)), key=lambda f: signs[f[:, None] == f].sum())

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


def _searched(signs: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    labels = np.arange(len(signs))
    settle(signs.astype(np.int8, order="C"), labels, random.permutation(len(signs)))
    return labels
