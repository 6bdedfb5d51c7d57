"""The limits that keep a search from winning by splitting off an outlier."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from rai_tracker.errors import ConfigError
from rai_tracker.evaluation.record import Evaluation, Finding, Violation
from rai_tracker.setting import FITTING, Setting

UNDEFINED = "undefined"
_ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True)
class Limits:
    min_clusters: int = 2
    max_clusters: int = 20
    min_cluster_rows: int = 5
    min_cluster_share: Annotated[float, Setting("Of all rows.")] = 0.02
    max_cluster_share: Annotated[float, Setting("Of the rows that are not noise.")] = 0.9
    max_noise_share: float = 0.2
    at_least: Annotated[dict[str, float], Setting("Floors on any score or aspect.")] = field(default_factory=dict)
    blind: Annotated[bool, Setting("No model may read a sensitive column to place a row.", "--blind", FITTING)] = False

    def __post_init__(self) -> None:
        if not 1 <= self.min_clusters <= self.max_clusters:
            raise ConfigError(
                f"The range of {self.min_clusters} to {self.max_clusters} clusters (limits.min_clusters, "
                "limits.max_clusters) is empty or starts below 1. Give the smaller count first, as in --clusters 3-8."
            )
        shares = {name: getattr(self, name) for name in ("min_cluster_share", "max_cluster_share", "max_noise_share")}
        for name, value in (shares | {f"at_least.{key}": floor for key, floor in self.at_least.items()}).items():
            if not 0 <= value <= 1:
                raise ConfigError(f"limits.{name} is {value}, but shares and scores lie between 0 and 1 (5% is 0.05).")

    def smallest_cluster(self, rows: int) -> int:
        return max(self.min_cluster_rows, math.ceil(self.min_cluster_share * rows - _ROUNDING), 1)

    def most_clusters(self, rows: int) -> int:
        """The highest count that this many rows can meet the limits with."""
        most = min(self.max_clusters, rows // self.smallest_cluster(rows))
        if most < self.min_clusters:
            raise ConfigError(
                f"{rows} rows are too few for {self.min_clusters} clusters of {self.smallest_cluster(rows)} rows each. "
                "Ask for fewer clusters, or lower limits.min_cluster_rows and limits.min_cluster_share."
            )
        return most

    def judged(self, evaluation: Evaluation) -> Evaluation:
        """The evaluation with its violations and its status."""
        undefined = [violation for violation in evaluation.violations if violation.limit == UNDEFINED]
        violations = [*self._of_sizes(evaluation), *self._of_floors(evaluation), *undefined]
        if self.blind and evaluation.uses_sensitive:
            message = "it reads a sensitive column to place people, against limits.blind"
            violations.append(Violation(limit="limits.blind", reason="reads the group", message=message))
        return evaluation.model_copy(update={"violations": violations, "status": "rejected" if violations else "ok"})

    def _of_sizes(self, evaluation: Evaluation) -> Iterator[Violation]:
        sizes, noise = evaluation.cluster_sizes, evaluation.noise_rows
        count, rows = len(sizes), sum(sizes) + noise
        if count < self.min_clusters:
            reason = {0: "no cluster", 1: "one cluster"}.get(count, "too few clusters")
            yield _violation("min_clusters", reason, "the number of clusters is", count, self.min_clusters)
        if count > self.max_clusters:
            yield _violation("max_clusters", "too many clusters", "the number of clusters is", count, self.max_clusters)
        if sizes and min(sizes) < self.min_cluster_rows:
            subject = "the smallest cluster's size is"
            yield _violation("min_cluster_rows", "tiny cluster", subject, min(sizes), self.min_cluster_rows)
        if sizes and (share := min(sizes) / rows) < self.min_cluster_share - _ROUNDING:
            subject = "the smallest cluster's share is"
            yield _violation("min_cluster_share", "tiny cluster", subject, share, self.min_cluster_share)
        if sizes and (share := max(sizes) / sum(sizes)) > self.max_cluster_share + _ROUNDING:
            subject = "the largest cluster's share is"
            yield _violation("max_cluster_share", "giant cluster", subject, share, self.max_cluster_share)
        if (share := noise / rows) > self.max_noise_share + _ROUNDING:
            yield _violation("max_noise_share", "too much noise", "the share of noise is", share, self.max_noise_share)

    def _of_floors(self, evaluation: Evaluation) -> Iterator[Violation]:
        for key, floor in self.at_least.items():
            if (score := evaluation.score_of(key) or 0.0) < floor - _ROUNDING:
                yield _violation(f"at_least.{key}", f"low {key}", f"{key} is", score, floor)


def _violation(key: str, reason: str, subject: str, value: float, bound: float) -> Violation:
    message = f"{subject} {round(value, 4):g}, {'under' if value < bound else 'over'} limits.{key}={bound:g}"
    return Violation(limit=f"limits.{key}", reason=reason, message=message, value=value, bound=bound)


def excess(evaluation: Evaluation) -> float:
    """How far outside the limits a trial lies, 0 being within: the slope that leads a sampler back inside."""
    if evaluation.status == "failed":
        return 10.0
    return sum(
        1.0 if v.value is None or v.bound is None else abs(v.value - v.bound) / max(v.value, v.bound)
        for v in evaluation.violations
    )


def no_winner_finding(trials: Sequence[Evaluation]) -> Finding:
    """Which limit to relax, judging by the trial that came closest."""
    rejected = [trial for trial in trials if trial.status == "rejected"]
    if not rejected:
        errors = Counter(trial.error for trial in trials).most_common(1)
        message = f"Every trial failed, most often with {errors[0][0]}" if errors else "No trial has finished."
        return Finding(code="no_winner", message=message)
    closest = min(rejected, key=excess)
    limits = [violation.limit for violation in closest.violations if violation.limit != UNDEFINED]
    advice = f"Relax {' and '.join(limits)}, or try" if limits else "Try"
    return Finding(
        code="no_winner",
        message=(
            f"No trial met the limits. The closest was {closest.title} (trial {closest.number}): "
            f"{'; '.join(violation.message for violation in closest.violations)}. "
            f"{advice} more trials or other algorithms."
        ),
        details={"limits": limits, "trial": closest.number},
    )
