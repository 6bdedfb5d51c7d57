"""Runs side by side, each set against the first."""

import math
from collections.abc import Sequence
from statistics import variance
from typing import Any

import numpy as np

from rai_tracker.comparison.catalog import Catalog
from rai_tracker.comparison.configs import config_differences
from rai_tracker.comparison.references import model_run, scored
from rai_tracker.evaluation.aspects import Weights, aggregate
from rai_tracker.evaluation.limits import UNDEFINED
from rai_tracker.evaluation.record import Evaluation, Record
from rai_tracker.evaluation.repeats import critical_t, repeated_evaluations
from rai_tracker.store.runs import Run, Setup

# Shown as parameters, or no cause of a difference in score.
_UNSHOWN = ("params.", "algorithms", "execution.", "scoring.families", "evaluate.", "format")


class Difference(Record):
    change: float
    noise: float | None = None
    """The most that other metric seeds would move it, 19 times in 20; None if neither run was measured again."""
    exceeds_noise: bool | None = None


class Movement(Record):
    """Rows by their cluster in the first run (down) and in the other (across)."""

    from_clusters: list[int]
    to_clusters: list[int]
    rows: list[list[int]]
    adjusted_rand: float


class Pairing(Record):
    comparable: bool
    reason: str | None = None
    """Why the scores cannot be compared, or how they were made comparable."""
    shared: list[dict[str, float]] | None = None
    """Both runs' totals and aspects over the metrics that they share, where one lacks some."""
    differences: dict[str, Difference] = {}
    movement: Movement | None = None


class SideBySide(Record):
    runs: list[Run]
    pairings: list[Pairing]
    """One for each run after the first."""
    config_differences: dict[str, list[Any]]


def side_by_side(catalog: Catalog, runs: Sequence[Run]) -> SideBySide:
    holders = [model_run(catalog, run) for run in runs]
    labels = [catalog.labels(holder) for holder in holders]
    pairings = [_pairing(runs[0], run) for run in runs[1:]]
    for pairing, run, other in zip(pairings, runs[1:], labels[1:], strict=True):
        if labels[0] is not None and other is not None and _same_rows(_setup(runs[0]), _setup(run)):
            pairing.movement = movement(labels[0], other)
    configs = [_setup(run).config for run in runs]
    in_all = set.intersection(*(set(config["algorithm"]) for config in configs))
    differing = {
        key: values
        for key, values in config_differences(configs).items()
        if not key.startswith(_UNSHOWN) and (not key.startswith("algorithm.") or key.split(".")[1] in in_all)
    }
    return SideBySide(runs=list(runs), pairings=pairings, config_differences=differing)


def incomparability(first: Evaluation, second: Evaluation) -> str | None:
    changed = [
        f"{what} ({field} {getattr(first, field)[:8]} against {getattr(second, field)[:8]})"
        for what, field in (("other data", "data_id"), ("another scoring", "scoring_id"))
        if getattr(first, field) != getattr(second, field)
    ]
    return " and ".join(changed) or None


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


def _setup(run: Run) -> Setup:
    assert run.setup is not None
    return run.setup


def _same_rows(first: Setup, second: Setup) -> bool:
    return first.data_id == second.data_id


def _pairing(first: Run, second: Run) -> Pairing:
    evaluations = [scored(first), scored(second)]
    if failed := [run.name for run in (first, second) if scored(run).status == "failed"]:
        return Pairing(comparable=False, reason=f"{failed[0]} failed")
    weights = _setup(first).scoring["weights"]
    if (reason := incomparability(*evaluations)) is None:
        return Pairing(comparable=True, differences=_differences(evaluations, weights))
    if (unshared := _unshared_metrics(first, second)) is None:
        return Pairing(comparable=False, reason=reason)
    narrowed = [_without(evaluation, unshared, weights) for evaluation in evaluations]
    return Pairing(
        comparable=True,
        reason=f"compared on the metrics that both have, leaving out {', '.join(sorted(unshared))}",
        shared=[{"rai": e.rai or 0.0, "min_aspect": e.min_aspect or 0.0, **e.aspects} for e in narrowed],
        differences=_differences(narrowed, weights),
    )


def _unshared_metrics(first: Run, second: Run) -> set[str] | None:
    """The metrics that apply to only one run, or None if the two differ in more than that."""
    one, other = _setup(first), _setup(second)
    ours, theirs = one.scoring["metrics"], other.scoring["metrics"]
    alike = (
        one.data_id == other.data_id
        and one.scoring["space"] == other.scoring["space"]
        and one.config["scoring"]["weights"] == other.config["scoring"]["weights"]
        and all(ours[name] == theirs[name] for name in ours.keys() & theirs.keys())
    )
    return set(ours.keys() ^ theirs.keys()) if alike else None


def _without(evaluation: Evaluation, metrics: set[str], weights: Weights) -> Evaluation:
    undefined = {name: 0.0 for name, why in evaluation.not_applicable.items() if why.startswith(UNDEFINED)}
    scores = {name: score for name, score in (undefined | evaluation.scores).items() if name not in metrics}
    repeats = {name: again for name, again in evaluation.repeats.items() if name not in metrics}
    return evaluation.model_copy(update={"scores": scores, "repeats": repeats, **aggregate(scores, weights)._asdict()})


def _differences(pair: Sequence[Evaluation], weights: Weights) -> dict[str, Difference]:
    first, second = pair
    rounds = [repeated_evaluations(e, weights, len(next(iter(e.repeats.values())))) for e in pair if e.repeats]
    differences = {}
    for key in ("rai", "min_aspect", *first.aspects, *first.scores):
        before, after = first.score_of(key), second.score_of(key)
        if before is None or after is None:
            continue
        difference = differences[key] = Difference(change=after - before)
        if rounds:
            # Each score is a single draw. A run that was not measured again is taken to be as noisy as the other.
            spread = sum(variance(e.score_of(key) or 0.0 for e in again) for again in rounds) * 2 / len(rounds)
            difference.noise = critical_t(sum(len(again) - 1 for again in rounds)) * math.sqrt(spread)
            difference.exceeds_noise = abs(difference.change) > difference.noise + 1e-12
    return differences
