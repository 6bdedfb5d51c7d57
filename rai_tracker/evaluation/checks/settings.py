"""When a finding is raised. None of this moves a score."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveInt

from rai_tracker.data.settings import TELLING_AUC, TELLING_CORRELATION
from rai_tracker.evaluation.verdict import FOUR_FIFTHS

Share = Annotated[float, Field(gt=0, le=1)]


@dataclass(frozen=True, kw_only=True)
class FindingSettings:
    min_structure: NonNegativeFloat = 1.05
    shuffled_copies: PositiveInt = 5
    restating_values: Annotated[int, Field(ge=2)] = 10
    """Only a column with at most this many values can be said to restate the clusters."""
    restating_share: Share = 0.9
    rate_ratio: Share = FOUR_FIFTHS
    """The disparate impact from which a model is fair."""
    false_alarm_rate: Share = 0.01
    """For `group_disparity`, `proxy` and `drift`, each over all its clusters, groups and columns together."""
    proxy_auc: Share = 0.75
    proxy_rows: Annotated[int, Field(ge=100)] = 10_000
    leak_auc: Share = TELLING_AUC
    leak_correlation: Share = TELLING_CORRELATION
    min_stability: Share = 0.6
    proxy_correlation: Share = 0.7
    """Columns whose rank correlation reaches this are named together."""
