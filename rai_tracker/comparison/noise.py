"""How far chance moves the difference of two runs' scores."""

import math
from statistics import variance

from rai_tracker.comparison.references import scored
from rai_tracker.evaluation.aspects import Weights
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.evaluation.repeats import critical_t, repeated_evaluations
from rai_tracker.store.runs import Run

LEAST_NOISE = 0.005
"""Fresh seeds do not show how far other rows would move a score, so a change that prints as 0.00 never counts."""
_SPREAD_OF_ONE_ROW = 0.5
"""Over the root of the rows, it bounds how far a new sample moves `rai`: see `benchmarks/verdicts.py`."""
_SPREAD_OF_THE_TREE = 0.03
"""On other rows the explaining tree may start with another split, however many rows there are."""


def seed_noise(key: str, *models: tuple[Evaluation, Weights]) -> float | None:
    """Of the difference of two scores, each a single draw. One that was not measured again is as noisy as the other."""
    rounds = [
        repeated_evaluations(model, weights, len(next(iter(model.repeats.values()))))
        for model, weights in models
        if model.repeats
    ]
    if not rounds:
        return None
    spread = sum(variance(e.score_of(key) or 0.0 for e in again) for again in rounds) * 2 / len(rounds)
    return critical_t(sum(len(again) - 1 for again in rounds)) * math.sqrt(spread)


def rai_noise(*runs: Run) -> float | None:
    """Of the difference of their `rai`. None if neither was measured again."""
    noise = seed_noise("rai", *((scored(run), run.setup.scoring["weights"]) for run in runs))
    # No repeats are kept where no score depends on the seed.
    asked = any(run.kind == "evaluation" and run.setup.config["evaluate"]["repeats"] > 1 for run in runs)
    return noise or (0.0 if asked or any(scored(run).confirmed for run in runs) else noise)


def sampling_noise(*rows: int) -> float:
    """Of a difference in `rai` that rests on samples of these sizes."""
    return max(2 * LEAST_NOISE, _SPREAD_OF_ONE_ROW * math.sqrt(sum(1 / count for count in rows)))


def frozen_noise(fitted_rows: int, new_rows: int) -> float:
    """Of the change in one model's `rai` from its own table to another of the same population."""
    return max(_SPREAD_OF_THE_TREE, sampling_noise(fitted_rows, new_rows))
