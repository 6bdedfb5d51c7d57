"""Differences between two evaluations on one ruler, set against the noise of the metrics."""

import math
from collections.abc import Sequence
from statistics import variance

from rai_tracker.evaluation.aspects import Weights
from rai_tracker.evaluation.record import Evaluation, Record
from rai_tracker.evaluation.repeats import critical_t, repeated_evaluations


class Difference(Record):
    change: float
    noise: float | None = None
    """The most that other metric seeds would move it, 19 times in 20; None if neither run was measured again."""
    exceeds_noise: bool | None = None


def differences(pair: Sequence[Evaluation], weights: Weights) -> dict[str, Difference]:
    first, second = pair
    rounds = [repeated_evaluations(e, weights, len(next(iter(e.repeats.values())))) for e in pair if e.repeats]
    found = {}
    for key in ("rai", "min_aspect", *first.aspects, *first.scores):
        before, after = first.score_of(key), second.score_of(key)
        if before is None or after is None:
            continue
        difference = found[key] = Difference(change=after - before)
        if rounds:
            # Each score is a single draw. A run that was not measured again is taken to be as noisy as the other.
            spread = sum(variance(e.score_of(key) or 0.0 for e in again) for again in rounds) * 2 / len(rounds)
            difference.noise = critical_t(sum(len(again) - 1 for again in rounds)) * math.sqrt(spread)
            difference.exceeds_noise = abs(difference.change) > difference.noise + 1e-12
    return found
