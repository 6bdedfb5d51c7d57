"""Runs side by side, each set against the first."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rai_tracker.comparison.against import Measure, from_records, incomparability
from rai_tracker.comparison.catalog import Catalog
from rai_tracker.comparison.changes import config_differences
from rai_tracker.comparison.noise import seed_noise
from rai_tracker.comparison.references import model_run, scored
from rai_tracker.evaluation.aspects import Weights
from rai_tracker.evaluation.record import Evaluation, Record
from rai_tracker.store.progress import Progress
from rai_tracker.store.runs import Run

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
    progress: Progress = Progress()
    """What was changed since the first run, and how this one stands against it."""


class SideBySide(Record):
    runs: list[Run]
    pairings: list[Pairing]
    """One for each run after the first."""
    config_differences: dict[str, list[Any]]


def side_by_side(catalog: Catalog, runs: Sequence[Run], measure: Measure) -> SideBySide:
    holders = [model_run(catalog, run) for run in runs]
    labels = [catalog.labels(holder) for holder in holders]
    pairings = [_pairing(runs[0], run) for run in runs[1:]]
    for pairing, run, other in zip(pairings, runs[1:], labels[1:], strict=True):
        pairing.progress = from_records(run, runs[0], measure)
        against = pairing.progress.against
        has_same_rows = run.setup.data_id == runs[0].setup.data_id or (against and against.basis == "labels")
        if labels[0] is not None and other is not None and has_same_rows and len(other) == len(labels[0]):
            pairing.movement = movement(labels[0], other)
    configs = [run.setup.config for run in runs]
    in_all = set.intersection(*(set(config["algorithm"]) for config in configs))
    differing = {
        key: values
        for key, values in config_differences(configs).items()
        if not key.startswith(_UNSHOWN) and (not key.startswith("algorithm.") or key.split(".")[1] in in_all)
    }
    return SideBySide(runs=list(runs), pairings=pairings, config_differences=differing)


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


def _pairing(first: Run, second: Run) -> Pairing:
    evaluations = scored(first), scored(second)
    if failed := [run.name for run in (first, second) if scored(run).status == "failed"]:
        return Pairing(comparable=False, reason=f"{failed[0]} failed")
    weights = first.setup.scoring["weights"]
    if (reason := incomparability(*evaluations)) is None:
        return Pairing(comparable=True, differences=_differences(*evaluations, weights))
    if (unshared := _unshared_metrics(first, second)) is None:
        return Pairing(comparable=False, reason=reason)
    weights = {aspect: parts | dict.fromkeys(unshared, 0) for aspect, parts in weights.items()}
    narrowed = scored(first).totalled(weights), scored(second).totalled(weights)
    return Pairing(
        comparable=True,
        reason=f"compared on the metrics that both have, leaving out {', '.join(sorted(unshared))}",
        shared=[{"rai": e.rai or 0.0, "min_aspect": e.min_aspect or 0.0, **e.aspects} for e in narrowed],
        differences=_differences(*narrowed, weights),
    )


def _differences(first: Evaluation, second: Evaluation, weights: Weights) -> dict[str, Difference]:
    found = {}
    for key in ("rai", "min_aspect", *first.aspects, *first.scores):
        before, after = first.score_of(key), second.score_of(key)
        if before is not None and after is not None:
            noise = seed_noise(key, (first, weights), (second, weights))
            exceeds = None if noise is None else abs(after - before) > noise + 1e-12
            found[key] = Difference(change=after - before, noise=noise, exceeds_noise=exceeds)
    return found


def _unshared_metrics(first: Run, second: Run) -> set[str] | None:
    """The metrics that apply to only one run, or None if the two differ in more than that."""
    one, other = first.setup, second.setup
    ours, theirs = one.scoring["metrics"], other.scoring["metrics"]
    alike = (
        one.data_id == other.data_id
        and all(one.scoring.get(part) == other.scoring.get(part) for part in ("space", "columns"))
        and one.config["scoring"]["weights"] == other.config["scoring"]["weights"]
        and all(ours[name] == theirs[name] for name in ours.keys() & theirs.keys())
    )
    return set(ours.keys() ^ theirs.keys()) if alike else None
