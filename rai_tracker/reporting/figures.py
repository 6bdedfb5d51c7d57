"""How numbers, names and models are written."""

from rai_tracker.evaluation.record import Evaluation

ABSENT = "–"


def score(value: float | None, decimals: int = 2) -> str:
    return ABSENT if value is None else f"{value:.{decimals}f}"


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
