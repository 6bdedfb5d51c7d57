"""A small tree whose clusters are fair, and which places a row without its group."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from rai_tracker.algorithms.fair.inputs import Groups
from rai_tracker.algorithms.parameters import Share
from rai_tracker.algorithms.trees.rules import Rules


@dataclass(eq=False, repr=False)
class FairRules(Rules):
    """`Rules` that takes only splits which leave every cluster at a disparate impact of `impact` or more.

    It is fitted on the groups, but `predict` does not read them. The floor holds exactly on the fitted rows; new rows
    fall short of it by chance, so set it above what they must reach. Also fitted: `impact_`, as reached.
    """

    impact: Share = 0.92
    _: KW_ONLY
    min_share: Share = 0.1

    def fit(self, X: Any, y: Any = None, sensitive_features: Any = None) -> Self:
        points = self._checked(X)
        groups = Groups(sensitive_features, len(points))
        self._grow(points, groups.members, lambda counts: groups.impact(counts) >= self.impact)
        self.impact_ = groups.impact_of(self.labels_)
        return self
