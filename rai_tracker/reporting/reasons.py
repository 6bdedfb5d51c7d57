"""Why a sweep's winner won, and where each other trial stands, as sentences."""

from rai_tracker.evaluation.record import Evaluation, Segment
from rai_tracker.reporting.figures import model_name, score
from rai_tracker.reporting.standings import Place, objective_label, objective_values
from rai_tracker.reporting.verdict import PASSED_OVER
from rai_tracker.store.runs import Outcome, Run
from rai_tracker.wording import listed, percent

ROLES = {"winner": "the winner", "fair": "the fair alternative", "top": "the highest score", "finalist": "a finalist"}


def why_sentence(outcome: Outcome) -> str | None:
    if outcome.best is None:
        return None
    rivals = sum(trial.status == "ok" and trial.passed_over is None for trial in outcome.trials)
    if rivals == 1:
        return "It is the only trial that could win."
    if outcome.objective == "pareto":
        among = f"on the Pareto front, which holds {len(outcome.pareto_front)} of the {rivals} trials that could win"
    else:
        among = f"of the {rivals} trials that could win" + ", as a mean over fresh seeds" * bool(outcome.best.confirmed)
    return f"It has the highest {objective_label(outcome)} {among}."


def top_sentence(outcome: Outcome) -> str | None:
    if (top := outcome.highest_score) is None or top.passed_over is None:
        return None
    value = score(objective_values(outcome)[top.number])
    return (
        f"The highest, {value}, is that of {model_name(top)}, which {PASSED_OVER[top.passed_over]} and was passed over."
    )


def natural_sentence(run: Run) -> str | None:
    if run.natural is None:
        return None
    if run.natural.clusters == 1:
        return "No gap was found in the table, so these are cuts through one population."
    return f"The table has {run.natural.clusters} natural segments."


def segment_text(segment: Segment) -> str:
    return f"{segment.cluster}{f' {segment.name}' if segment.name else ''}: {segment.description}"


def settings_sentence(outcome: Outcome) -> str:
    if not (shares := outcome.importances):
        return "No setting's effect could be told from chance in these trials."
    named = listed([f"{name} ({percent(share)})" for name, share in shares.items()], 5)
    return f"Settings that mattered, with their share of the {objective_label(outcome)}'s variance: {named}."


def place_sentence(place: Place, trial: Evaluation) -> str:
    barred = f"; passed over, as it {PASSED_OVER[trial.passed_over]}" if trial.passed_over else ""
    roles = listed([ROLES[role] for role in place.roles])
    return f"Rank {place.rank} of {place.among}" + f": {roles}" * bool(roles) + f"{barred}."


def is_tested(evaluation: Evaluation) -> bool:
    """Costly tests run only on the models that a sweep names, so the others' lack of findings says little."""
    return evaluation.agreement is not None or evaluation.structure is not None
