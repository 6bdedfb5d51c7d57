"""Which settings moved the objective in a search: those whose effect is beyond chance, and no others."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import orth

from rai_tracker.evaluation.record import Evaluation

FEWEST_TRIALS = 8
"""Of one algorithm, before its settings are judged."""
MOST_TRIALS = 1_000
FALSE_ALARMS = 0.01
"""The chance, shared among all the settings, that one without any effect is named."""
SMALLEST_SHARE = 0.01
_SHUFFLES = 5_000
_MOST_PIECES = 6


class _Effect(NamedTuple):
    name: str
    squares: float
    shapes: np.ndarray


def importances(trials: Sequence[Evaluation], values: Sequence[float | None]) -> dict[str, float]:
    """The share of the objective's variance, among the trials within the limits, that each setting explains.

    `clusters` is the number of clusters, whichever algorithm gave it and by whatever setting. Beyond that, `algorithm`
    explains the differences between algorithms, and `ALGORITHM.SETTING` those among that algorithm's own trials. What
    is left unexplained goes to no setting, so the shares add up to 1 at most. The largest comes first.
    """
    within = [(t, value) for t, value in zip(trials, values, strict=True) if t.status == "ok" and value is not None]
    within = within[:: len(within) // MOST_TRIALS + 1]
    scores = np.array([value for _, value in within])
    if len(within) < FEWEST_TRIALS or np.ptp(scores) < 1e-9:
        return {}
    algorithms = np.array([trial.algorithm for trial, _ in within])
    places = {str(name): np.flatnonzero(algorithms == name) for name in np.unique(algorithms)}
    settings = {name: _varied([within[at][0] for at in rows]) for name, rows in places.items()}
    judged = [name for name, rows in places.items() if len(rows) >= FEWEST_TRIALS]
    level = FALSE_ALARMS / (4 + sum(len(settings[name]) for name in judged))
    counts = [len(trial.sizes) for trial, _ in within]
    # A short search can prove a slope or a hump in the count, but not an effect of any shape.
    trend = np.log(np.maximum(counts, 1))
    across = [("clusters", shapes) for shapes in (np.vander(trend, 2), np.vander(trend, 3), _shapes(counts))]
    across.append(("algorithm", _shapes(algorithms.tolist())))
    found = list(_explaining(scores, across, level, _shared(len(within), places, settings)))
    # So that a setting gets no credit for the count that it leads to.
    known = orth(np.column_stack([np.ones(len(scores)), *(effect.shapes for effect in found)]))
    left = scores - known @ (known.T @ scores)
    for name in judged:
        shapes = [(f"{name}.{setting}", _shapes(tried)) for setting, tried in settings[name].items()]
        found += _explaining(left[places[name]], shapes, level)
    shares = {effect.name: float(effect.squares / (len(scores) * scores.var())) for effect in found}
    return {name: shares[name] for name in sorted(shares, key=lambda n: -shares[n]) if shares[name] >= SMALLEST_SHARE}


def _varied(trials: list[Evaluation]) -> dict[str, list[Any]]:
    """Less the setting that is the count, which has many names."""
    names = dict.fromkeys(name for trial in trials for name in trial.params)
    tried = {name: [trial.params.get(name) for trial in trials] for name in names}
    counts = [len(trial.sizes) for trial in trials]
    return {
        name: values
        for name, values in tried.items()
        if len(set(map(repr, values))) > 1 and 2 * sum(map(operator.eq, values, counts)) <= len(counts)
    }


def _shared(count: int, places: dict[str, np.ndarray], settings: dict[str, dict[str, list[Any]]]) -> list[np.ndarray]:
    """The settings that several algorithms have, lest one be praised for the values that it happened to be given."""
    shared = []
    for name in dict.fromkeys(name for varied in settings.values() for name in varied):
        if len(owners := [algorithm for algorithm in places if name in settings[algorithm]]) > 1:
            own = _shapes([value for algorithm in owners for value in settings[algorithm][name]])
            shared.append(np.zeros((count, own.shape[1])))
            shared[-1][np.concatenate([places[algorithm] for algorithm in owners])] = own - own.mean(axis=0)
    return shared


def _shapes(values: list[Any]) -> np.ndarray:
    """Columns whose sums are the effects a setting may have: any for a choice, a bent line for a number's rank."""
    numeric = all(isinstance(value, int | float) for value in values)
    levels, codes = np.unique(values if numeric else list(map(repr, values)), return_inverse=True)
    pieces = min(len(values) // 4, _MOST_PIECES)
    if not numeric or len(levels) <= pieces + 1:
        return np.eye(len(levels))[codes]
    return np.maximum(codes[:, None] - np.linspace(0, len(levels) - 1, pieces, endpoint=False), 0)


def _explaining(
    scores: np.ndarray, settings: list[tuple[str, np.ndarray]], level: float, given: Sequence[np.ndarray] = ()
) -> Iterator[_Effect]:
    """The largest effect first. A sampler ties settings together, so each gets only what those before it left."""
    known = orth(np.column_stack([np.ones(len(scores)), *given]))
    while settings and (freedom := len(scores) - known.shape[1]) > 1:
        left = scores - known @ (known.T @ scores)
        if left @ left < 1e-18:
            return
        versions = _shuffled(left)
        effects = [
            _Effect(name, squares, shapes)
            for name, shapes in settings
            if (squares := _squares(left, basis := _beyond(known, shapes), freedom)) > 0
            and _chance(versions, basis) <= level
        ]
        if not effects:
            return
        yield (best := max(effects, key=lambda effect: effect.squares))
        known = np.column_stack([known, _beyond(known, best.shapes)])
        settings = [setting for setting in settings if setting[0] != best.name]


def _beyond(known: np.ndarray, columns: np.ndarray) -> np.ndarray:
    basis, lengths, _ = np.linalg.svd(columns - known @ (known.T @ columns), full_matrices=False)
    return basis[:, lengths > 1e-8]


def _squares(left: np.ndarray, basis: np.ndarray, freedom: int) -> float:
    """Less what as many random columns would explain."""
    fitted, used = np.sum((left @ basis) ** 2), basis.shape[1]
    return float(fitted - used * (left @ left - fitted) / (freedom - used)) if used < freedom else 0.0


def _shuffled(left: np.ndarray) -> np.ndarray:
    """The scores and their ranks, first as they are and then in random orders. Ranks see past a few odd trials."""
    ordered = np.sort(left)
    ranks = np.searchsorted(ordered, left - 1e-12) + np.searchsorted(ordered, left + 1e-12) - len(left)
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(left)), (_SHUFFLES, 1)), axis=1)
    orders[0] = np.arange(len(left))
    return np.array([version / np.linalg.norm(version) for version in (left, ranks)], dtype=np.float32)[:, orders]


def _chance(versions: np.ndarray, basis: np.ndarray) -> float:
    """By shuffling, since one odd trial would fool a test that assumes a bell curve."""
    explained = np.sum((versions @ basis.astype(np.float32)) ** 2, axis=2).max(axis=0)
    return float(np.mean(explained[1:] >= explained[0] * (1 - 1e-5)))
