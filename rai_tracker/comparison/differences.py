"""How two runs differ: their scores, set against chance, and where their rows went."""

import math
from collections.abc import Sequence
from statistics import variance

import numpy as np

from rai_tracker.comparison.references import scored
from rai_tracker.evaluation.aspects import Weights
from rai_tracker.evaluation.record import Evaluation, Record
from rai_tracker.evaluation.repeats import critical_t, repeated_evaluations
from rai_tracker.store.runs import Run

LEAST_NOISE = 0.005
"""Fresh seeds do not show how far other rows would move a score, so a change that prints as 0.00 never counts."""
_SPREAD_OF_ONE_ROW = 0.5
"""Over the root of the rows, it bounds how far a new sample moves `rai`: see `benchmarks/verdicts.py`."""


class Difference(Record):
    change: float
    noise: float | None = None
    """The most that other metric seeds would move it, 19 times in 20; None if neither run was measured again."""
    exceeds_noise: bool | None = None


def differences(pair: Sequence[Evaluation], weights: Weights) -> dict[str, Difference]:
    first, second = pair
    rounds, found = [_rounds(evaluation, weights) for evaluation in pair if evaluation.repeats], {}
    for key in ("rai", "min_aspect", *first.aspects, *first.scores):
        before, after = first.score_of(key), second.score_of(key)
        if before is not None and after is not None:
            noise = _noise(rounds, key) if rounds else None
            exceeds = None if noise is None else abs(after - before) > noise + 1e-12
            found[key] = Difference(change=after - before, noise=noise, exceeds_noise=exceeds)
    return found


def seed_noise(runs: Sequence[Run]) -> float | None:
    """Of the difference of their `rai`. None if neither was measured again."""
    if rounds := [_rounds(scored(run), run.setup.scoring["weights"]) for run in runs if scored(run).repeats]:
        return _noise(rounds, "rai")
    # No repeats are kept where no score depends on the seed.
    asked = any(run.kind == "evaluation" and run.setup.config["evaluate"]["repeats"] > 1 for run in runs)
    return 0.0 if asked or any(scored(run).confirmed for run in runs) else None


def sampling_noise(*rows: int) -> float:
    """Of a difference in `rai` that rests on samples of these sizes."""
    return max(2 * LEAST_NOISE, _SPREAD_OF_ONE_ROW * math.sqrt(sum(1 / count for count in rows)))


def _rounds(evaluation: Evaluation, weights: Weights) -> list[Evaluation]:
    return repeated_evaluations(evaluation, weights, len(next(iter(evaluation.repeats.values()))))


def _noise(rounds: Sequence[Sequence[Evaluation]], key: str) -> float:
    """Each score is a single draw. A run that was not measured again is taken to be as noisy as the other."""
    spread = sum(variance(e.score_of(key) or 0.0 for e in again) for again in rounds) * 2 / len(rounds)
    return critical_t(sum(len(again) - 1 for again in rounds)) * math.sqrt(spread)


class Movement(Record):
    """Rows by their cluster in the first run (down) and in the other (across)."""

    from_clusters: list[int]
    to_clusters: list[int]
    rows: list[list[int]]
    adjusted_rand: float


def kept_share(before: np.ndarray, after: np.ndarray) -> float:
    """The share of rows that stay put, once clusters are matched one to one. Noise counts as a cluster."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only a run that has just ended needs it.

    table = np.array(movement(before, after).rows)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / len(before))


def movement(before: np.ndarray, after: np.ndarray) -> Movement:
    (old, old_codes), (new, new_codes) = (np.unique(labels, return_inverse=True) for labels in (before, after))
    table = np.bincount(old_codes * len(new) + new_codes, minlength=len(old) * len(new)).reshape(len(old), -1)
    both, first, second, every = (
        float(np.sum(counts * (counts - 1.0) / 2)) for counts in (table, table.sum(1), table.sum(0), table.sum())
    )
    # Written out, as importing scikit-learn for it would double the time that `compare` takes.
    chance, most = first * second / every, (first + second) / 2
    rand = 1.0 if most == chance else (both - chance) / (most - chance)
    return Movement(from_clusters=old.tolist(), to_clusters=new.tolist(), rows=table.tolist(), adjusted_rand=rand)
