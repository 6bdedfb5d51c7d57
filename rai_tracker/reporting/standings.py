"""How a finished sweep's trials stand, read from its record."""

from typing import NamedTuple

from rai_tracker.evaluation.ranking import in_order
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.figures import label
from rai_tracker.store.runs import Outcome, Run, Sweep


def objective_label(outcome: Outcome) -> str:
    """What `objective_values` are values of."""
    if outcome.objective == "weakest_weighted":
        return "weakest-weighted score"
    return label("rai" if outcome.objective == "pareto" else outcome.objective)


def objective_values(outcome: Outcome) -> dict[int | None, float | None]:
    """By trial number."""
    return {trial.number: value for trial, value in zip(outcome.trials, outcome.objective_values, strict=True)}


def ranked(outcome: Outcome) -> list[Evaluation]:
    return in_order(outcome.trials, objective_values(outcome), outcome.pareto_front)


class Place(NamedTuple):
    rank: int
    roles: tuple[str, ...]


def chosen(outcome: Outcome) -> dict[str, Evaluation]:
    """The trials that a sweep names, by role."""
    named = {"winner": outcome.best, "fair": outcome.fair_alternative, "top": outcome.highest_score}
    return {role: trial for role, trial in named.items() if trial is not None}


def places(sweep: Run) -> dict[int | None, Place]:
    """By trial number, for those within the limits. A sweep that may still change has none."""
    if not isinstance(sweep, Sweep) or sweep.state != "finished":
        return {}
    holders = [*chosen(sweep.outcome).items(), *(("finalist", trial) for trial in sweep.outcome.finalists)]
    within = [trial.number for trial in ranked(sweep.outcome) if trial.status == "ok"]
    return {
        number: Place(rank, tuple(role for role, trial in holders if trial.number == number))
        for rank, number in enumerate(within, start=1)
    }
