"""Why a sweep's winner won, and what its alternative offers, as sentences."""

from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.figures import model_name
from rai_tracker.reporting.standings import objective_label, objective_values
from rai_tracker.reporting.verdict import PASSED_OVER, fair_alternative_sentence
from rai_tracker.store.runs import Outcome, Run
from rai_tracker.wording import listed, percent, rounded_down

ROLES = {"winner": "the winner", "fair": "the fair alternative", "top": "the highest score", "finalist": "a finalist"}


def why_sentence(outcome: Outcome) -> str | None:
    if outcome.best is None:
        return None
    eligible = sum(trial.status == "ok" and trial.passed_over is None for trial in outcome.trials)
    if eligible == 1:
        return "It is the only trial that could win."
    if outcome.objective == "pareto":
        among = f"on the Pareto front, which holds {len(outcome.pareto_front)} of the {eligible} trials that could win"
    else:
        among = f"of the {eligible} trials that could win" + ", as a mean over fresh seeds" * bool(
            outcome.best.confirmed
        )
    return f"It has the highest {objective_label(outcome)} {among}."


def natural_sentence(run: Run) -> str | None:
    if run.natural is None:
        return None
    if run.natural.clusters == 1:
        return "No gap was found in the table, so these are cuts through one population."
    return f"The table has {run.natural.clusters} natural segments."


def settings_sentence(outcome: Outcome) -> str:
    if not (shares := outcome.importances):
        return "No setting's effect could be told from chance in these trials."
    words = {"clusters": "the number of clusters", "algorithm": "the algorithm"}
    parts = [f"{words.get(name, name)} explains {percent(share)}" for name, share in shares.items()]
    return f"Of the variance in {objective_label(outcome)} within the limits, {listed(parts, len(parts))}."


def fairer_sentence(outcome: Outcome) -> str | None:
    """Which of the winner and its alternative is fairer, for whom, and at what cost."""
    best, fair = outcome.best, outcome.fair_alternative
    if best is None or fair is None:
        return fair_alternative_sentence(outcome)
    skews = [finding.details for finding in best.findings if finding.code == "group_disparity"]
    groups = [
        f"{skew['column']}={skew['group']} and {skew['column']}={skew['reference']}"
        for skew in skews
        if "group" in skew
    ]
    unproven = [name for name, column in best.verdict.columns.items() if column.answer != "yes"]
    whom = (
        f"between {', and between '.join(groups)}" if groups else f"by {listed(unproven or list(best.verdict.columns))}"
    )
    expected = [model.new_people.disparate_impact for model in (fair, best) if model.new_people]
    impacts = expected if len(expected) == 2 else [model.scores["disparate_impact"] for model in (fair, best)]
    (ours, theirs), where = map(rounded_down, impacts), "new people" if len(expected) == 2 else "these rows"
    values = objective_values(outcome)
    # Of the figures as they are printed, so that the reader's own sum agrees.
    loss = round(values[best.number] or 0, 2) - round(values[fair.number] or 0, 2)
    cost = f"it costs {loss:.2f}" if loss > 0 else "it costs nothing"
    drawbacks = [PASSED_OVER[fair.passed_over]] if fair.passed_over else []
    drawbacks += [PASSED_OVER["uses_sensitive"]] * (fair.uses_sensitive and fair.passed_over != "uses_sensitive")
    return (
        f"The alternative, {model_name(fair)}, is fairer {whom}: its disparate impact is {ours} on {where}, "
        f"against the winner's {theirs}; {listed([f'{cost} in {objective_label(outcome)}', *drawbacks])}."
    )


def is_tested(evaluation: Evaluation) -> bool:
    """Costly tests run only on the models that a sweep names, so the others' lack of findings says little."""
    return evaluation.agreement is not None or evaluation.structure is not None
