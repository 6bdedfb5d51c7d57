"""How numbers, names and models are written."""

from collections.abc import Mapping

from rai_tracker.evaluation.record import Evaluation, Segment
from rai_tracker.wording import beside, rounded_down

ABSENT = "–"
_MOST_SIZES = 12
_ROUNDED_DOWN = ("disparate_impact", "cluster_stability")
"""These have customary thresholds, which a figure must not round up to."""


def score(value: float | None, decimals: int = 2) -> str:
    return ABSENT if value is None else f"{value:.{decimals}f}"


def group_outcome(segment: Segment, outcome: str, group: str, withheld: str = ABSENT) -> str:
    """A group's share is kept in whole percent, so a decimal would claim too much."""
    if (figure := segment.outcomes_by_group[outcome][group]) is None:
        return withheld
    return number(figure) if outcome in segment.outcomes else f"{figure:.0%}"


def score_text(key: str, value: float | None, floors: Mapping[str, float] = {}) -> str:
    """A named score, written alike wherever it stands, and never rounded across its floor."""
    if value is None:
        return ABSENT
    text = rounded_down(value) if key in _ROUNDED_DOWN else score(value)
    if key in floors and (float(text) < floors[key]) != (value < floors[key] - 1e-9):
        return beside(value, floors[key], decimals=3)
    return text


def expected_impact(evaluation: Evaluation) -> float | None:
    """The disparate impact that the verdict goes by. A listing of an earlier release has only that on its own rows."""
    expected = evaluation.new_people
    return expected.disparate_impact if expected else evaluation.scores.get("disparate_impact")


def impact_text(evaluation: Evaluation) -> str:
    return score_text("disparate_impact", expected_impact(evaluation))


def sizes_text(evaluation: Evaluation) -> str:
    sizes, noise = [f"{rows:,}" for rows in evaluation.sizes.values()], evaluation.noise_rows
    more = [f"{len(sizes) - _MOST_SIZES} more"] * (len(sizes) > _MOST_SIZES)
    return " / ".join([*sizes[:_MOST_SIZES], *more, *[f"{noise:,} noise"] * bool(noise)])


def number(value: object) -> str:
    """A raw value or a parameter, to four digits or to the unit."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return ABSENT if value is None else str(value)
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e15 else f"{value:.4g}"


def label(key: str) -> str:
    """The name of a total, an aspect or a metric, within a sentence."""
    return {"rai": "RAI score", "min_aspect": "weakest aspect"}.get(key, key.replace("_", " "))


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def model_name(evaluation: Evaluation) -> str:
    return evaluation.title + ("" if evaluation.number is None else f" (trial {evaluation.number})")
