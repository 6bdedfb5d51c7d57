"""When a finding is raised. None of this moves a score."""

from dataclasses import dataclass

from rai_tracker.errors import ConfigError


@dataclass(frozen=True, kw_only=True)
class FindingSettings:
    min_structure: float = 1.05
    shuffled_copies: int = 5
    restating_values: int = 10
    """Only a column with at most this many values can be said to restate the clusters."""
    restating_share: float = 0.9
    rate_ratio: float = 0.8
    """The four-fifths rule."""
    false_alarm_rate: float = 0.01
    """For `group_disparity` and for `proxy`, each over all its clusters, groups and columns together."""
    proxy_auc: float = 0.75
    proxy_rows: int = 10_000
    proxy_correlation: float = 0.7
    """Columns whose rank correlation reaches this are named together."""

    def __post_init__(self) -> None:
        for name in ("restating_share", "rate_ratio", "false_alarm_rate", "proxy_auc", "proxy_correlation"):
            if not 0 < getattr(self, name) <= 1:
                raise ConfigError(f"findings.{name} is {getattr(self, name)}. Set it above 0 and to at most 1.")
        for name, least in (("min_structure", 0), ("shuffled_copies", 1), ("restating_values", 2), ("proxy_rows", 100)):
            if not getattr(self, name) >= least:
                raise ConfigError(f"findings.{name} is {getattr(self, name)}. Set it to {least} or more.")


DEFAULTS = FindingSettings()
