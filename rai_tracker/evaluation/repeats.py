"""The noise of random metrics, from measuring again under fresh seeds."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from rai_tracker.evaluation.aspects import Weights
from rai_tracker.evaluation.record import Evaluation, Interval


def fresh_seeds(seed: int, count: int) -> list[int]:
    # Far from the run's own seed and its neighbours, and within the 32 bits that scikit-learn takes.
    return [(seed + 1_000_003 * step) % 2**32 for step in range(1, count + 1)]


def repeated_evaluations(evaluation: Evaluation, weights: Weights, count: int) -> list[Evaluation]:
    """The evaluation as each fresh seed measured it."""
    rounds = [{name: scores[step] for name, scores in evaluation.repeats.items()} for step in range(count)]
    return [evaluation.model_copy(update={"scores": evaluation.scores | new}).totalled(weights) for new in rounds]


def critical_t(degrees: int) -> float:
    """The multiple of a standard error that covers 95%."""
    from scipy.special import stdtrit  # Slow to import, and most commands never get here.

    return float(stdtrit(degrees, 0.975))


def interval(values: Sequence[float]) -> Interval:
    mean = fmean(values)
    margin = critical_t(len(values) - 1) * stdev(values) / math.sqrt(len(values))
    return Interval(mean=mean, low=mean - margin, high=mean + margin)


def indistinguishable(first: Sequence[float], second: Sequence[float]) -> bool:
    """Whether the 95% interval of the differences, paired by seed, holds zero."""
    difference = interval([a - b for a, b in zip(first, second, strict=True)])
    return difference.low <= 0 <= difference.high
