"""How a finished sweep's trials stand, read from its record."""

from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.figures import label
from rai_tracker.store.runs import Outcome


def objective_label(outcome: Outcome) -> str:
    """What `objective_values` are values of."""
    if outcome.objective == "weakest_weighted":
        return "weakest-weighted score"
    return label("rai" if outcome.objective == "pareto" else outcome.objective)


def objective_values(outcome: Outcome) -> dict[int | None, float | None]:
    """By trial number."""
    return {trial.number: value for trial, value in zip(outcome.trials, outcome.objective_values, strict=True)}


def ranked(outcome: Outcome) -> list[Evaluation]:
    """The winner, the other finalists, the rest within the limits by objective, then the rejected and the failed."""
    values = objective_values(outcome)
    leaders = {trial.number: trial for trial in (*filter(None, [outcome.best]), *outcome.finalists)}
    rest = [trial for trial in outcome.trials if trial.number not in leaders]
    rest.sort(key=lambda t: (("ok", "rejected", "failed").index(t.status), -(values[t.number] or 0), -(t.rai or 0)))
    return [*leaders.values(), *rest]
