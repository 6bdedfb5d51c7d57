"""How numbers, names and models are written."""

from collections.abc import Mapping

from rai_tracker.evaluation.record import Evaluation, Segment
from rai_tracker.wording import beside, rounded_down

ABSENT = "–"
_ROUNDED_DOWN = ("disparate_impact", "cluster_stability")
"""These have customary thresholds, which a figure must not round up to."""


def score(value: float | None, decimals: int = 2) -> str:
    return ABSENT if value is None else f"{value:.{decimals}f}"


def group_outcome(segment: Segment, outcome: str, group: str, withheld: str = ABSENT) -> str:
    """A group's share is kept in whole percent, so a decimal would claim too much."""
    if (figure := segment.outcomes_by_group[outcome][group]) is None:
        return withheld
    return number(figure) if outcome in segment.outcomes else f"{figure:.0%}"


def score_of(key: str, value: float | None, floors: Mapping[str, float]) -> str:
    """A named score, written alike wherever it stands, and never rounded across its floor."""
    if value is None:
        return ABSENT
    text = rounded_down(value) if key in _ROUNDED_DOWN else score(value)
    if key in floors and (float(text) < floors[key]) != (value < floors[key] - 1e-9):
        return beside(value, floors[key], decimals=3)
    return text


def number(value: object) -> str:
    """A raw value or a parameter, to four digits or to the unit."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return ABSENT if value is None else str(value)
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e15 else f"{value:.4g}"


def label(key: str) -> str:
    """The name of a total, an aspect or a metric, within a sentence."""
    return {"rai": "RAI score", "min_aspect": "weakest aspect"}.get(key, key.replace("_", " "))


def parameters(evaluation: Evaluation) -> str:
    return ", ".join(f"{name}={number(value)}" for name, value in evaluation.params.items())


def model_name(evaluation: Evaluation) -> str:
    return evaluation.title + ("" if evaluation.number is None else f" (trial {evaluation.number})")
