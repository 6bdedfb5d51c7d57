"""A small tree whose clusters are fair, and which places a row without its group."""

from typing import Any, Self

from rai_tracker.algorithms.fair.inputs import Groups, check_share
from rai_tracker.algorithms.trees.rules import Rules


class FairRules(Rules):
    """`Rules` that takes only splits which leave every cluster at a disparate impact of `impact` or more.

    It is fitted on the groups, but `predict` does not read them. The floor holds exactly on the fitted rows; new rows
    fall short of it by chance, so set it above what they must reach. Also fitted: `impact_`, as reached.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        impact: float = 0.92,
        *,
        leaves_per_cluster: float = 1,
        min_leaf_rows: int = 5,
        min_share: float = 0.1,
        n_init: int = 8,
    ) -> None:
        super().__init__(
            n_clusters,
            leaves_per_cluster=leaves_per_cluster,
            min_leaf_rows=min_leaf_rows,
            min_share=min_share,
            n_init=n_init,
        )
        self.impact = impact

    def check_params(self) -> None:
        super().check_params()
        check_share("impact", self.impact)

    def fit(self, X: Any, y: Any = None, sensitive_features: Any = None) -> Self:
        points = self._checked(X)
        groups = Groups(sensitive_features, len(points))
        self._grow(points, groups.members, lambda counts: groups.impact(counts) >= self.impact)
        self.impact_ = groups.impact_of(self.labels_)
        return self
