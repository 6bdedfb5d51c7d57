"""Choosing among a sweep's trials."""

from collections.abc import Sequence

from rai_tracker.evaluation.aspects import Weights
from rai_tracker.evaluation.limits import breaks
from rai_tracker.evaluation.objective import Objective
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.evaluation.repeats import indistinguishable, interval, repeated_evaluations

COUNTS_SHOWN = 7


def distinct_partitions(ranked: Sequence[Evaluation], count: int) -> list[Evaluation]:
    firsts: dict[str | None, Evaluation] = {}
    for trial in ranked:
        firsts.setdefault(trial.partition_id, trial)
    return list(firsts.values())[:count]


def confirmed(finalists: Sequence[Evaluation], objective: Objective, weights: Weights, seeds: int) -> list[Evaluation]:
    """Finalists that were measured again, with their intervals: the winner first, and those passed over last."""
    measured = [
        (finalist, [objective.value(again) or 0.0 for again in repeated_evaluations(finalist, weights, seeds)])
        for finalist in finalists
    ]
    if objective.name != "pareto":  # There the front's highest rai wins.
        measured.sort(key=lambda pair: (pair[0].passed_over is not None, -round(sum(pair[1]), 12)))
    return [
        finalist.model_copy(
            update={"confirmed": interval(values), "tied_with_best": indistinguishable(values, measured[0][1])}
        )
        for finalist, values in measured
    ]


def best_by_clusters(ranked: Sequence[Evaluation]) -> dict[str, Evaluation]:
    best = {len(trial.sizes): trial for trial in reversed(ranked)}
    return {str(count): best[count] for count in sorted(best)}


def has_disparity(evaluation: Evaluation) -> bool:
    return any(finding.code == "group_disparity" for finding in evaluation.findings)


def fair_alternative(
    winner: Evaluation, ranked: Sequence[Evaluation], least_impact: float, *, by_score: bool = False
) -> Evaluation | None:
    """One that places people without their group if there is one, and then one with the winner's count."""
    if not has_disparity(winner):
        return None
    others = (trial for trial in ranked if trial.number != winner.number)
    fair = (t for t in others if not breaks("at_least", t.scores.get("disparate_impact", 0), least_impact))
    if by_score:
        return next(fair, None)
    return min(fair, key=lambda trial: (trial.uses_sensitive, len(trial.sizes) != len(winner.sizes)), default=None)
