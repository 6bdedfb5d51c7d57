"""Best-first growth of a tree on the k-means cost."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rai_tracker.algorithms.trees.cuts import Cuts, Region
from rai_tracker.algorithms.trees.threshold_tree import ThresholdTree

_LEAST_GAIN = 1e-9
"""Of the total cost. Anything less is rounding."""
_LEAST_SHARED_GAIN = 1e-3
"""Of the total cost: a further leaf must be worth reading."""


@dataclass(eq=False)
class _Node:
    region: Region
    cluster: int
    cut: int = -1
    children: list["_Node"] = field(default_factory=list)


class Grower:
    """`allows` takes group counts (sets of rows by groups) and says which sets may be a cluster."""

    def __init__(
        self,
        points: np.ndarray,
        members: np.ndarray,
        allows: Callable[[np.ndarray], np.ndarray],
        *,
        leaf_rows: int,
        cluster_rows: float,
    ) -> None:
        self.points, self.cuts, self.allows = points, Cuts(points, members), allows
        self.leaf_rows, self.cluster_rows = leaf_rows, max(leaf_rows, cluster_rows)
        self._cost = float(points[:: 1 + len(points) // 1000].var(axis=0).sum()) * len(points) or 1.0
        self._known_gains: dict[Region, np.ndarray] = {}

    def tree(self, clusters: int, leaves: int, starts: int) -> ThresholdTree:
        """The best of the trees that open with a cut on each of the `starts` most promising axes."""
        gains = self._gains(self.cuts.whole)
        ranked = np.argsort(-gains, kind="stable")
        openings = ranked[np.sort(np.unique(self.cuts.axes[ranked], return_index=True)[1])][:starts]
        grown = [self._grown(int(cut), clusters) for cut in openings if gains[cut] > 0 and clusters > 1]
        nodes = max(grown, key=lambda tree: (len(tree[0]), tree[1]))[0] if grown else [_Node(self.cuts.whole, 0)]
        while len(nodes) < 2 * leaves - 1 and self._share(nodes):
            pass
        return self._arrays(nodes)

    def _grown(self, opening: int, clusters: int) -> tuple[list[_Node], float]:
        """A leaf for each cluster, and the cost that they save."""
        nodes, saved = [_Node(self.cuts.whole, 0)], 0.0
        leaf, cut = nodes[0], opening
        for cluster in range(1, clusters):
            if cluster > 1:
                leaf = max((node for node in nodes if not node.children), key=lambda n: self._gains(n.region).max())
                cut = int(self._gains(leaf.region).argmax())
            if not (gain := self._gains(leaf.region)[cut]):
                break
            saved += gain
            self._split(nodes, leaf, cut, (leaf.cluster, cluster))
        return nodes, round(saved / self._cost, 9)

    def _gains(self, region: Region) -> np.ndarray:
        """Per cut, the cost saved by making its sides two clusters; 0 where that is not allowed."""
        if region not in self._known_gains:
            total, low = self.cuts.sums(region.total), self.cuts.sums(region.below)
            high_rows = total.rows - low.rows
            usable = np.minimum(low.rows, high_rows) >= self.cluster_rows
            usable &= self.allows(low.groups) & self.allows(total.groups - low.groups)
            excess = low.points[usable] - np.outer(low.rows[usable], total.points / total.rows)
            gains = np.zeros(len(usable))
            gains[usable] = np.einsum("ij,ij->i", excess, excess) * total.rows / (low.rows * high_rows)[usable]
            self._known_gains[region] = gains * (gains > _LEAST_GAIN * self._cost)
        return self._known_gains[region]

    def _share(self, nodes: list[_Node]) -> bool:
        """Gives the side of one leaf to the cluster whose centre saves the most, if any is worth a further leaf."""
        leaves = [node for node in nodes if not node.children]
        totals = np.zeros((1 + max(leaf.cluster for leaf in leaves), len(self.cuts.whole.total)))
        for leaf in leaves:
            totals[leaf.cluster] += leaf.region.total
        clusters = self.cuts.sums(totals)
        centres = clusters.points / clusters.rows[:, None]
        norms = np.einsum("ij,ij->i", centres, centres)
        best, move = _LEAST_SHARED_GAIN * self._cost, None
        for leaf in leaves:
            own, total, low = leaf.cluster, self.cuts.sums(leaf.region.total), self.cuts.sums(leaf.region.below)
            towards = 2 * (centres - centres[own]).T
            low_gains = low.points @ towards - np.outer(low.rows, norms - norms[own])
            high_gains = total.points @ towards - total.rows * (norms - norms[own]) - low_gains
            has_two_leaves = np.minimum(low.rows, total.rows - low.rows) >= self.leaf_rows
            for is_high, gains in enumerate((low_gains, high_gains)):
                cuts, takers = np.nonzero((gains > best) & has_two_leaves[:, None])
                rows = total.rows - low.rows[cuts] if is_high else low.rows[cuts]
                groups = total.groups - low.groups[cuts] if is_high else low.groups[cuts]
                usable = clusters.rows[own] - rows >= self.cluster_rows
                usable &= self.allows(clusters.groups[own] - groups) & self.allows(clusters.groups[takers] + groups)
                if usable.any():
                    at = np.argmax(gains[cuts, takers] * usable)
                    best, taker = gains[cuts[at], takers[at]], int(takers[at])
                    move = leaf, int(cuts[at]), (own, taker) if is_high else (taker, own)
        if move:
            self._split(nodes, *move)
        return move is not None

    def _split(self, nodes: list[_Node], leaf: _Node, cut: int, clusters: tuple[int, int]) -> None:
        leaf.cut, leaf.children = cut, list(map(_Node, self.cuts.halves(leaf.region, cut), clusters))
        nodes += leaf.children

    def _arrays(self, nodes: list[_Node]) -> ThresholdTree:
        left, axis, threshold = np.full(len(nodes), -1), np.full(len(nodes), -1), np.zeros(len(nodes))
        for at, node in enumerate(nodes):
            if node.children:
                left[at], axis[at] = nodes.index(node.children[0]), self.cuts.axes[node.cut]
                low, high = (self.points[child.region.rows, axis[at]] for child in node.children)
                threshold[at] = min(low.max() / 2 + high.min() / 2, np.nextafter(high.min(), -np.inf))
        cluster = np.array([node.cluster for node in nodes])
        return ThresholdTree(
            left=left, right=np.where(left < 0, -1, left + 1), axis=axis, threshold=threshold, cluster=cluster
        )
