"""Whether a run beats an earlier model, once both are on the run's ruler."""

from typing import Any

import numpy as np

from rai_tracker.comparison.changes import changes
from rai_tracker.comparison.leaderboard import objective_of
from rai_tracker.comparison.movement import movement
from rai_tracker.comparison.noise import differences
from rai_tracker.comparison.references import scored
from rai_tracker.evaluation.aspects import aggregate
from rai_tracker.evaluation.limits import UNDEFINED, breaks
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.store.progress import Against, Figure, Progress
from rai_tracker.store.runs import Run, Sweep

LEAST_NOISE = 0.005
"""Fresh seeds do not show how far other rows would move a score, so a change that prints as 0.00 never counts."""
_RULER_FREE = ("disparate_impact", "cluster_stability", "outcome_separation", "tree_explainability")


def same_ruler(one: Evaluation, other: Evaluation) -> bool:
    return (one.data_id, one.scoring_id) == (other.data_id, other.scoring_id)


def from_records(run: Run, earlier: Run) -> Progress:
    """What can be said of two runs without their data: what the later one stored, if it was about this model."""
    ours, theirs = scored(run), scored(earlier)
    stored = run.progress and run.progress.against
    if run.progress and stored and (stored.key, stored.number) == (earlier.family, theirs.number):
        return run.progress
    progress = Progress(since=earlier.name, changes=changes(earlier, run))
    if same_ruler(ours, theirs) and "failed" not in (ours.status, theirs.status):
        progress.against = against(run, earlier, theirs, "record")
    else:
        progress.reason = "It was not measured again on this run's table and scoring."
    return progress


def against(run: Run, earlier: Run, measured: Evaluation, basis: str, kept: float | None = None) -> Against:
    """`measured` is the earlier model on the run's table and ruler."""
    ours, own, weights = scored(run), scored(earlier), run.setup.scoring["weights"]
    theirs_known, our_scores = counted_scores(measured), counted_scores(ours)
    left_out = [name for name in run.setup.scoring["metrics"] if name not in theirs_known]
    scores = theirs_known | {name: our_scores[name] for name in left_out}
    totals = aggregate(scores, run.setup.config["scoring"]["weights"])
    theirs = measured.model_copy(update={"scores": scores, **totals._asdict()})
    repeats = {name: again for name, again in ours.repeats.items() if name not in left_out}
    found = differences([theirs, ours.model_copy(update={"scores": our_scores, "repeats": repeats})], weights)["rai"]
    is_measured = found.noise is not None or was_repeated(run) or abs(found.change) <= LEAST_NOISE
    noise = max(found.noise or 0.0, LEAST_NOISE) if is_measured else None
    exceeds = None if noise is None else abs(found.change) > noise
    # What needs refits needs no ruler either, so there the earlier run's own figure stands.
    known = theirs.model_copy(update={"scores": own.scores | measured.scores, "values": own.values | measured.values})
    traded = _traded_for(run, known, own) if found.change < 0 else []
    before, after = ({finding.code: None for finding in evaluation.findings} for evaluation in (own, ours))
    return Against.model_validate(
        {
            "run_id": earlier.run_id,
            "name": earlier.name,
            "key": earlier.family,
            "number": own.number,
            "basis": basis,
            **totals._asdict(),
            "scores": measured.scores,
            "left_out": left_out,
            "change": found.change,
            "noise": noise,
            "exceeds_noise": exceeds,
            "verdict": _verdict(ours, found.change, exceeds, traded),
            "traded_for": traded,
            "kept_share": kept,
            "figures": _figures(known, ours),
            "cluster_sizes": list(own.sizes.values()),
            "findings_gained": [code for code in after if code not in before],
            "findings_lost": [code for code in before if code not in after],
        }
    )


def was_repeated(run: Run) -> bool:
    """No repeats are kept where no score depends on the seed."""
    evaluation = scored(run)
    asked = run.kind == "evaluation" and run.setup.config["evaluate"]["repeats"] > 1
    return bool(evaluation.repeats or evaluation.confirmed or asked)


def kept_share(before: np.ndarray, after: np.ndarray) -> float:
    """The share of rows that stay put, once clusters are matched one to one. Noise counts as a cluster."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only a run that has just ended needs it.

    table = np.array(movement(before, after).rows)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / len(before))


def counted_scores(evaluation: Evaluation) -> dict[str, float]:
    """An undefined score counts as 0."""
    undefined = {name: 0.0 for name, why in evaluation.not_applicable.items() if why.startswith(UNDEFINED)}
    return undefined | evaluation.scores


def _verdict(ours: Evaluation, change: float, exceeds: bool | None, traded: list[str]) -> str:
    if ours.status != "ok":
        return "rejected"
    if exceeds is False:
        return "same"
    if traded:
        return "trade"
    return "unsure" if exceeds is None else "better" if change > 0 else "worse"


def _traded_for(run: Run, theirs: Evaluation, own: Evaluation) -> list[str]:
    limits: dict[str, Any] = run.setup.config["limits"]
    traded = [
        f"{key} of {floor:g} or more"
        for key, floor in limits["at_least"].items()
        if (score := theirs.score_of(key)) is not None and breaks("at_least", score, floor)
    ]
    barred = {trial.passed_over for trial in run.outcome.trials} if isinstance(run, Sweep) else set()
    if own.uses_sensitive and not scored(run).uses_sensitive and (limits.get("blind") or "uses_sensitive" in barred):
        traded.append("reading no sensitive column")
    objective = objective_of(run.setup)
    if run.kind != "evaluation" and objective.name not in ("rai", "pareto") and not traded:
        before, after = objective.value(theirs), objective.value(scored(run))
        if before is not None and after is not None and after > before + LEAST_NOISE:
            traded.append(f"a higher {objective.name}")
    return traded


def _figures(theirs: Evaluation, ours: Evaluation) -> dict[str, Figure]:
    return {
        key.replace("tree_explainability", "rule_accuracy"): Figure(before=theirs.values[key], after=ours.values[key])
        for key in _RULER_FREE
        if key in theirs.values and key in ours.values
    }
