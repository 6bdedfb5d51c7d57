"""From scores to aspects to the RAI score."""

from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from rai_tracker.errors import ConfigError, suggestion

Weights = Mapping[str, Mapping[str, float]]
"""For each aspect, and for `rai` itself: the weight of each metric or other aspect in it."""


class Totals(NamedTuple):
    rai: float | None
    min_aspect: float | None
    aspects: dict[str, float]


def aggregate(scores: Mapping[str, float], weights: Weights) -> Totals:
    """Weighted means. A metric without a score drops out with its weight, and so does an aspect left empty."""
    known = dict(scores)
    for aspect in TopologicalSorter(weights).static_order():
        parts = {part: weight for part, weight in weights.get(aspect, {}).items() if weight > 0 and part in known}
        if parts:
            known[aspect] = sum(known[part] * weight for part, weight in parts.items()) / sum(parts.values())
    main = [part for part in weights["rai"] if part in known]
    aspects = {name: known[name] for name in (*main, *weights) if name in known and name != "rai"}
    return Totals(
        known.get("rai"), min((known[name] for name in main if weights["rai"][name] > 0), default=None), aspects
    )


def weighted_metrics(weights: Weights) -> set[str]:
    return {part for parts in weights.values() for part, weight in parts.items() if weight > 0 and part not in weights}


def check_weights(weights: Weights, metrics: Collection[str]) -> None:
    if not any(weights.get("rai", {}).values()):
        raise ConfigError("scoring.weights.rai gives no aspect a weight above 0.")
    used = {part for parts in weights.values() for part in parts}
    for aspect, parts in weights.items():
        if aspect != "rai" and aspect not in used:
            raise ConfigError(
                f"scoring.weights.{aspect} is not part of any aspect. {suggestion(aspect, used & set(weights))}"
            )
        if aspect in metrics or not (aspect.isascii() and aspect.isidentifier()):
            raise ConfigError(
                f"The aspect {aspect!r} needs a name of letters, digits and underscores that no metric has."
            )
        for part, weight in parts.items():
            if part not in metrics and part not in weights:
                raise ConfigError(
                    f"scoring.weights.{aspect} names {part!r}, which is no metric or aspect. "
                    f"{suggestion(part, [*metrics, *weights])}"
                )
            if weight < 0:
                raise ConfigError(f"scoring.weights.{aspect}.{part} is {weight}, but a weight cannot be negative.")
    try:
        TopologicalSorter(weights).prepare()
    except CycleError as error:
        raise ConfigError(f"scoring.weights makes an aspect part of itself: {' > '.join(error.args[1])}.") from None
