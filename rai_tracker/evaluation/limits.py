"""The limits that keep a search from winning by splitting off an outlier."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from rai_tracker.data.files.text import find_name, tidy
from rai_tracker.errors import ConfigError
from rai_tracker.evaluation.record import UNDEFINED, Evaluation, Finding, Violation
from rai_tracker.evaluation.verdict import ROUNDING
from rai_tracker.setting import FITTING, Names, Setting
from rai_tracker.wording import beside, group_phrase, listed


@dataclass(frozen=True, kw_only=True)
class Limits:
    min_clusters: int = 2
    max_clusters: int = 20
    min_cluster_rows: int = 5
    min_cluster_share: Annotated[float, Setting("Of all rows.")] = 0.02
    max_cluster_share: Annotated[float, Setting("Of the rows that are not noise.")] = 0.9
    max_noise_share: float = 0.2
    at_least: Annotated[dict[str, float], Setting("Floors on any score or aspect.")] = field(default_factory=dict)
    blind: Annotated[bool, Setting("Forbid models that assign rows by a sensitive column.", "--blind", FITTING)] = False
    forbidden_columns: Annotated[Names, Setting("Never features.")] = ()
    forbidden_findings: Annotated[Names, Setting("A model with one of these findings is rejected.")] = ()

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
        return max(self.min_cluster_rows, math.ceil(self.min_cluster_share * rows - ROUNDING), 1)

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
        violations = [*self._of_bounds(evaluation), *self._of_bans(evaluation), *undefined]
        return evaluation.model_copy(update={"violations": violations, "status": "rejected" if violations else "ok"})

    def _of_bounds(self, evaluation: Evaluation) -> Iterator[Violation]:
        bounded: list[tuple[str, Figure | str, float]] = [
            *((key, figure, getattr(self, key)) for key, figure in size_figures(evaluation).items()),
            *((f"at_least.{key}", floor_figure(evaluation, key), floor) for key, floor in self.at_least.items()),
        ]
        for key, figure, bound in bounded:
            limit = f"limits.{key}"
            if isinstance(figure, str) and bound > 0:
                message = f"{limit} cannot be checked, as {figure}"
                yield Violation(limit=limit, reason=key.replace("at_least.", "no "), message=message, bound=bound)
            elif isinstance(figure, Figure) and breaks(key, value := figure.value, bound):
                shown = float(beside(value, bound, decimals=4))
                message = f"{figure.subject} {shown:.10g}, {'under' if value < bound else 'over'} {limit}={bound:g}"
                yield Violation(limit=limit, reason=figure.reason, message=message, value=value, bound=bound)

    def _of_bans(self, evaluation: Evaluation) -> Iterator[Violation]:
        for code in dict.fromkeys(finding.code for finding in evaluation.findings):
            if code in self.forbidden_findings:
                message = f"it has the finding {code}, which limits.forbidden_findings rules out"
                yield Violation(limit="limits.forbidden_findings", reason=code.replace("_", " "), message=message)
        for column in self.forbidden_columns:  # Only a frozen model can have one, as any other is fitted without them.
            if evaluation.origin and is_among(column, evaluation.frozen_features, evaluation.origin.sources):
                message = f"it clusters on {column}, which limits.forbidden_columns rules out"
                yield Violation(limit="limits.forbidden_columns", reason="forbidden column", message=message)
        if self.blind and evaluation.uses_sensitive:
            message = "it reads a sensitive column to place people, against limits.blind"
            yield Violation(limit="limits.blind", reason="reads the group", message=message)


def is_among(column: str, names: Sequence[str], sources: Mapping[str, str]) -> bool:
    """Whether it is one of these columns, or the one that any of them is made of."""
    return find_name(tidy(column), [*names, *(sources[name] for name in names if name in sources)]) is not None


class Figure(NamedTuple):
    subject: str
    value: float
    reason: str
    """For when it breaks its limit."""


def size_figures(evaluation: Evaluation) -> dict[str, Figure]:
    """What each limit on sizes is held against: the worse of the fit and its stored model.

    Labels that were made elsewhere are judged as they are, however well a model can imitate them.
    """
    figures = _size_figures(evaluation)
    if evaluation.imitation is not None and not evaluation.is_bare_labels:
        for key, stored in _size_figures(evaluation.as_stored()).items():
            if key in figures and breaks(key, stored.value, figures[key].value):
                figures[key] = _of_the_stored_model(stored)
    return figures


def _size_figures(evaluation: Evaluation) -> dict[str, Figure]:
    sizes, noise = list(evaluation.sizes.values()), evaluation.noise_rows
    count, rows = len(sizes), sum(sizes) + noise
    few = {0: "no cluster", 1: "one cluster"}.get(count, "too few clusters")
    figures = {
        "min_clusters": Figure("the number of clusters is", count, few),
        "max_clusters": Figure("the number of clusters is", count, "too many clusters"),
    }
    if sizes:
        figures |= {
            "min_cluster_rows": Figure("the smallest cluster's size is", min(sizes), "tiny cluster"),
            "min_cluster_share": Figure("the smallest cluster's share is", min(sizes) / rows, "tiny cluster"),
            "max_cluster_share": Figure(
                "the largest cluster's share is", max(sizes) / max(sum(sizes), 1), "giant cluster"
            ),
        }
    if sizes and (people := evaluation.cluster_people):
        fewest = min(count for number, count in enumerate(people) if number not in evaluation.unused_numbers)
        figures["min_cluster_rows"] = Figure("the number of people in the smallest cluster is", fewest, "tiny cluster")
    return figures | {"max_noise_share": Figure("the share of noise is", noise / rows, "too much noise")}


def breaks(key: str, value: float, bound: float) -> bool:
    return value > bound + ROUNDING if key.startswith("max_") else value < bound - ROUNDING


def floor_figure(evaluation: Evaluation, key: str) -> Figure | str:
    """What a floor on this score is held against, in a limit, a policy or a gate; or why it cannot be checked.

    Where the stored model only imitates the labels, both must pass.
    """
    figure = _floor_figure(evaluation, key)
    if evaluation.imitation is None or evaluation.imitation.moved_share == 0 or isinstance(figure, str):
        return figure
    stored = _floor_figure(evaluation.as_stored(), key)
    if isinstance(stored, str):
        return f"in the stored model, {stored}"
    return _of_the_stored_model(stored) if stored.value < figure.value else figure


def _of_the_stored_model(figure: Figure) -> Figure:
    return figure._replace(subject=f"in the stored model, {figure.subject}")


def _floor_figure(evaluation: Evaluation, key: str) -> Figure | str:
    score, reason, columns = evaluation.score_of(key), f"low {key}", evaluation.verdict.columns
    if key == "disparate_impact" and columns:
        if skewed := [
            group_phrase(name, group) for name, column in columns.items() for group in column.skewed_small_groups
        ]:
            return Figure(f"{listed(skewed)} lands unevenly beyond chance, so {key} counts as", 0.0, reason)
        if lacking := [name for name, column in columns.items() if column.impact is None]:
            return f"{listed(lacking)} has no two groups large enough to compare"
        if any(column.new_people is None for column in columns.values()) or not (expected := evaluation.new_people):
            return "the release that made this run did not estimate it for new people"
        subject = f"{key} is" if expected.disparate_impact == score else f"{key} on new people is"
        return Figure(subject, expected.disparate_impact, reason)
    if score is not None:
        return Figure(f"{key} is", score, reason)
    if evaluation.origin is not None and key in evaluation.origin.of_refits:  # A frozen model is not fitted again.
        return Figure(f"{key} at the fit is", evaluation.origin.of_refits[key], reason)
    why = evaluation.not_applicable.get(key)
    return f"it does not apply here ({why})" if why else "it was not measured for this model"


def excess(evaluation: Evaluation) -> float:
    """How far outside the limits a trial lies, 0 being within: the slope that leads a sampler back inside."""
    if evaluation.status == "failed":
        return 10.0
    return sum(
        1.0 if v.value is None or v.bound is None else abs(v.value - v.bound) / max(v.value, v.bound)
        for v in evaluation.violations
    )


def closest(trials: Sequence[Evaluation]) -> Evaluation | None:
    """The rejected trial that came nearest to the limits."""
    return min((trial for trial in trials if trial.status == "rejected"), key=excess, default=None)


def no_winner_finding(trials: Sequence[Evaluation]) -> Finding:
    """Which limit to relax, judging by the trial that came closest."""
    if (nearest := closest(trials)) is None:
        errors = Counter(trial.error for trial in trials).most_common(1)
        message = f"Every trial failed, most often with {errors[0][0]}" if errors else "No trial has finished."
        return Finding(code="no_winner", message=message)
    limits = [violation.limit for violation in nearest.violations if violation.limit != UNDEFINED]
    advice = f"Relax {' and '.join(limits)}, or try" if limits else "Try"
    return Finding(
        code="no_winner",
        message=(
            f"No trial met the limits. The closest was {nearest.title} (trial {nearest.number}): "
            f"{'; '.join(violation.message for violation in nearest.violations)}. "
            f"{advice} more trials or other algorithms."
        ),
        details={"limits": limits, "trial": nearest.number},
    )
