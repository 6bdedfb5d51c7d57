"""What the report leads with: what the model is, and what there is to decide."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rai_tracker.comparison.against import falls
from rai_tracker.errors import counted
from rai_tracker.reporting import verdict
from rai_tracker.reporting.figures import capitalised
from rai_tracker.reporting.html.answers import MOST_NAMED
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.reasons import fairer_clause
from rai_tracker.wording import listed, percent

_MOST_NAMED_LETTERS = 120


class Opening(NamedTuple):
    title: str
    about: str
    decision: str
    points: Sequence[str]


def opening(subject: Subject) -> Opening:
    if not subject.has_model:
        reasons = [finding.message for finding in subject.findings("no_winner")]
        return Opening(verdict.headline(subject.run), " ".join(reasons), "There is no model to approve.", [])
    evaluation, outcome = subject.evaluation, subject.outcome
    segments, points = f"{counted(len(evaluation.sizes), 'segment')} of {subject.setup.source}", list(_points(subject))
    if evaluation.drift is not None:
        reasons = list(_reasons_to_refit(subject))
        decision = "Keep or refit? " + ("Refit it on the new data." if reasons else "It can be kept.")
        about = f"{_origin(subject)} is applied here unchanged. {_sorting(subject)}"
        about += " Its scores, now and at the fit, leave out the measures that need a refit."
        is_same = evaluation.origin is not None and evaluation.origin.data_id == evaluation.data_id
        steady = "No drift: this is the very table that it was fitted on." if is_same else "The data has not drifted."
        points = [*(reasons or [steady, *_since_the_fit(subject)]), *points]
        return Opening(f"An existing model on new data: {segments}", about, decision, list(map(subject.worded, points)))
    decision, role = "Approve this model, or send it back?", ""
    if outcome and (winner := outcome.best) and subject.is_fair_alternative:
        decision, role = "Take this model in place of the winner?", "is the fair alternative to the winner of"
        points.insert(0, f"This model {fairer_clause(evaluation, winner, outcome)}")
    elif outcome:
        role = "won among" if subject.is_winner else "did not win among"
        if subject.is_winner and (fair := outcome.fair_alternative):
            decision = "Approve this model, take the fair alternative, or send both back?"
            points.append(f"The fair alternative, in the appendix, {fairer_clause(fair, evaluation, outcome)}")
        elif subject.is_winner and evaluation.verdict.answer == "no":
            points.append("The search found no fair alternative.")
    if subject.checks is not None and not subject.checks.passed:
        decision = "Send it back: it does not meet the policy."
    elif evaluation.violations:
        decision = f"Rejected: it is outside the limits set for it ({evaluation.violations[0].reason}). Send it back."
    search = f" It {role} the {counted(len(outcome.trials), 'model')} tried." if outcome else ""
    points = points or ["Do the segments below suit your purpose?"]
    return Opening(segments, _sorting(subject) + search, decision, list(map(subject.worded, points)))


def _points(subject: Subject) -> Iterator[str]:
    evaluation = subject.evaluation
    if subject.policy and subject.checks is not None:
        broken = [check.message.rstrip(".") for check in subject.checks.checks if not check.passed]
        fails = f"fails {len(broken)} of the checks of {subject.policy.name}: {listed(broken, MOST_NAMED)}"
        yield f"It {fails}." if broken else f"It passes every check of {subject.policy.name}."
    if subject.findings("outcome_leak"):
        yield "It uses a column that gives an outcome away. Do you want a new model without it?"
    columns = evaluation.verdict.columns
    if unfair := [name for name, column in columns.items() if column.answer == "no"]:
        yield f"Is it justified to place people unevenly by {listed(unfair, MOST_NAMED)}?"
    elif not evaluation.verdict.is_fair:
        yield "Will you go on without proof of fairness?"
    if evaluation.uses_sensitive or evaluation.fitted_with_sensitive:
        use = "place people" if evaluation.uses_sensitive else "build a model"
        yield f"Is it lawful, in your use, to {use} by their group?"
    for finding in subject.findings("unstable_cluster"):
        unstable = listed([f"cluster {cluster}" for cluster in finding.details["clusters"]], MOST_NAMED)
        yield f"Will you act on {unstable}, which another sample may not show?"


def _origin(subject: Subject) -> str:
    if (origin := subject.evaluation.origin) is None:
        return "An earlier model"
    day, rows = f"{origin.time.day} {origin.time:%B %Y}", counted(origin.rows, "row")
    return f"The model “{origin.name}”, fitted on {day} to {rows} of {origin.source},"


def _since_the_fit(subject: Subject) -> Iterator[str]:
    if origin := subject.evaluation.origin:
        for key, name in (("rai", "RAI score"), ("disparate_impact", "disparate impact")):
            if None not in (both := (subject.evaluation.score_of(key), getattr(origin, key))):
                now, then = (subject.figure(key, value) for value in both)
                yield f"Its {name} is {now} now, and was {then} at the fit."


def _reasons_to_refit(subject: Subject) -> Iterator[str]:
    evaluation = subject.evaluation
    yield from (f"{capitalised(fall)}, which is beyond chance." for fall in falls(evaluation))
    yield from (finding.message for finding in subject.findings("drift"))
    if empty := [f"cluster {cluster}" for cluster, rows in evaluation.sizes.items() if not rows]:
        yield f"Nobody is placed in {listed(empty, MOST_NAMED)}."
    if subject.checks is not None and not subject.checks.passed:
        yield "It does not meet the policy."
    elif evaluation.violations:
        yield f"It is outside the limits set for it: {evaluation.violations[0].reason}."


def _sorting(subject: Subject) -> str:
    evaluation = subject.evaluation
    rows = evaluation.rows
    noise = f" It leaves {percent(evaluation.noise_rows / rows)} in none." * bool(evaluation.noise_rows)
    if evaluation.is_bare_labels:
        return f"These segments of {subject.counted(rows)} were made elsewhere, and only scored here.{noise}"
    by = ""
    if evaluation.stored and (columns := evaluation.stored.columns):
        is_short = len(", ".join(columns)) <= _MOST_NAMED_LETTERS
        by = f" by {listed(columns, len(columns)) if is_short else counted(len(columns), 'column')}"
        by += " that the appendix lists" * (not is_short)
    return f"The model sorts {subject.counted(rows)} into segments (clusters){by}.{noise}"
