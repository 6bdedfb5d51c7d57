from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rai_tracker.prediction.rules.rule import Rule


@dataclass(frozen=True, kw_only=True, eq=False)
class Tree(Rule):
    """The leaf whose conditions a row meets. Each leaf is a box, `above < point <= at_most`; they fill the space."""

    kind = "tree"
    axes: np.ndarray
    """The axes that some condition reads. The other arrays are leaves by these axes, and infinite where open."""
    above: np.ndarray
    at_most: np.ndarray
    above_value: np.ndarray
    at_most_value: np.ndarray
    """The same two limits in the table's units, on the axis of a number or date."""

    @classmethod
    def of_estimator(cls, estimator: Any, groups: list[np.ndarray]) -> Self:
        """The limits are still the points' own: `prediction.tree_limits` puts them in the table's units."""
        tree = estimator.tree_
        splits, is_leaf = np.flatnonzero(tree.left >= 0), tree.left < 0
        axes, places = np.unique(tree.axis[splits], return_inverse=True)
        above, at_most = (np.full((len(is_leaf), len(axes)), end) for end in (-np.inf, np.inf))
        for node, place in zip(splits, places, strict=True):
            children = [tree.left[node], tree.right[node]]
            above[children], at_most[children] = above[node], at_most[node]
            at_most[children[0], place] = above[children[1], place] = tree.threshold[node]
        above, at_most, leaves = above[is_leaf], at_most[is_leaf], np.arange(is_leaf.sum())
        return cls(clusters=leaves, axes=axes, above=above, at_most=at_most, above_value=above, at_most_value=at_most)

    def only(self, used: np.ndarray, clusters: np.ndarray) -> Self:
        limits = {name: getattr(self, name)[used] for name in ("above", "at_most", "above_value", "at_most_value")}
        return replace(self, clusters=clusters, **limits)

    def affinities(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """1 for the row's own leaf, and minus the squared distance to each other leaf."""
        read, leaves = np.ascontiguousarray(points[:, self.axes].T), []
        for above, at_most in zip(self.above[:, :, None], self.at_most[:, :, None], strict=True):
            is_inside = ((above < read) & (read <= at_most)).all(axis=0)
            leaves.append(is_inside - np.square(read - read.clip(above, at_most)).sum(axis=0))
        return np.column_stack(leaves)
