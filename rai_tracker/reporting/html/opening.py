"""What the report leads with: what the model is, and what there is to decide. It has a form for each kind of model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rai_tracker.description.records import cluster_title
from rai_tracker.errors import counted
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting import verdict
from rai_tracker.reporting.figures import model_name
from rai_tracker.reporting.html.answers import MOST_NAMED, Answer
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.wording import listed, percent


class Opening(NamedTuple):
    title: str
    about: str
    lead: Sequence[tuple[str, str]]
    """Labelled sentences that come before the questions."""
    decision: str
    points: Sequence[str]


def opening(subject: Subject, answers: Sequence[Answer]) -> Opening:
    if not subject.has_model:
        reasons = [finding.message for finding in subject.findings("no_winner")]
        return Opening(verdict.headline(subject.run), " ".join(reasons), [], "There is no model to approve.", [])
    points = [answer.decision for answer in answers if answer.decision]
    if subject.findings("outcome_leak"):
        points.insert(0, "Whether to ask for a new model: this one uses a column that gives an outcome away.")
    if subject.evaluation.drift is not None:
        return _frozen(subject, points)
    if subject.is_fair_alternative:
        return _fair_alternative(subject, points)
    return _fitted(subject, points)


def _fitted(subject: Subject, points: list[str]) -> Opening:
    evaluation, outcome = subject.evaluation, subject.outcome
    if outcome is None:
        title, role = "A model", "It was scored by itself, not chosen in a search"
    else:
        title = "The winner of a search" if subject.is_winner else "One model of a search"
        verb = "won" if subject.is_winner else "did not win"
        role = f"It {verb} among the {counted(len(outcome.trials), 'model')} tried"
    decision = "Approve this model, or send it back?"
    if outcome and (fair := outcome.fair_alternative) and subject.is_winner:
        decision = "Approve this model, take the fair alternative, or send both back?"
        points = [*points, _offer(subject, fair)]
    elif outcome and subject.is_winner and subject.findings("group_disparity"):
        points = [*points, "The search found no fair alternative. You can ask for one that insists on the rule."]
    return Opening(
        f"{title}: {_segments(subject)}",
        f"{_sorting(subject)} {role}. Its method is {_method(evaluation)}.",
        [],
        _refusal(subject) or decision,
        points or ["No check speaks against it. Whether the segments below suit your purpose is for you to judge."],
    )


def _offer(subject: Subject, fair: Evaluation) -> str:
    codes = {finding.code for finding in fair.findings}
    drawbacks = {
        "reads people's group": fair.uses_sensitive,
        "was built with their group": fair.fitted_with_sensitive and not fair.uses_sensitive,
        "merges natural segments": fair.passed_over == "merges_segments",
        "is unstable": "unstable_cluster" in codes,
        "is no better than arbitrary": "no_structure" in codes,
    }
    but = f" But it {listed(found, 5)}." if (found := [text for text, holds in drawbacks.items() if holds]) else ""
    ratio = subject.figure("disparate_impact", fair.new_people.disparate_impact if fair.new_people else None)
    return (
        f"The fair alternative has {counted(len(fair.sizes), 'segment')}, a fairness ratio of {ratio} on new people "
        "and an overall score of "
        f"{subject.figure('rai', fair.rai)} against {subject.figure('rai', subject.evaluation.rai)}.{but} "
        f"Its report is {(subject.sweep or subject.run).name}:fair."
    )


def _fair_alternative(subject: Subject, points: list[str]) -> Opening:
    assert subject.outcome is not None and subject.outcome.best is not None
    evaluation, winner = subject.evaluation, subject.outcome.best
    gains, costs = list[str](), list[str]()
    for name, theirs in winner.verdict.columns.items():
        ours = evaluation.verdict.columns[name]
        if theirs.answer == "no" and ours.new_people and theirs.new_people:
            ratios = (column.disparate_impact for column in (ours.new_people, theirs.new_people))
            claim = f"fair by {name}, which the winner is not" if ours.answer == "yes" else f"more even by {name}"
            gains.append(f"It is {claim}: expect a ratio of {_against(subject, 'disparate_impact', *ratios)}.")
    for key, name in (
        ("rai", "overall score"),
        ("cluster_stability", "stability"),
        ("outcome_separation", "power to tell outcomes apart"),
    ):
        own, other = evaluation.score_of(key), winner.score_of(key)
        if own is not None and other is not None and subject.figure(key, own) != subject.figure(key, other):
            side, word = (gains, "higher") if own > other else (costs, "lower")
            side.append(f"Its {name} is {word}: {_against(subject, key, own, other)}.")
    if evaluation.uses_sensitive and not winner.uses_sensitive:
        costs.append("It reads people's group to place them, which the winner does not.")
    if evaluation.passed_over == "merges_segments":
        costs.append("It merges natural segments.")
    return Opening(
        f"The fair alternative to a search's winner: {_segments(subject)}",
        f"{_sorting(subject)} Its method is {_method(evaluation)}. The winner, with "
        f"{counted(len(winner.sizes), 'segment')}, places groups unevenly.",
        [
            ("Gains", " ".join(gains) or "It places the groups more evenly."),
            ("Costs", " ".join(costs) or "Nothing in score."),
        ],
        _refusal(subject) or "Take this model in place of the winner? Weigh what it gains against what it costs.",
        points,
    )


def _against(subject: Subject, key: str, own: float, other: float) -> str:
    return f"{subject.figure(key, own)} against {subject.figure(key, other)}"


def _frozen(subject: Subject, points: list[str]) -> Opening:
    evaluation, origin = subject.evaluation, subject.evaluation.origin
    which = "An earlier model"
    if origin is not None:
        day, rows = f"{origin.time.day} {origin.time:%B %Y}", counted(origin.rows, "row")
        which = f"The model “{origin.name}”, fitted on {day} to {rows} of {origin.source},"
    lead = [("Drift", _drift(subject))]
    if origin is not None and origin.rai is not None:
        figures = f"{subject.figure('rai', evaluation.rai)} now and {subject.figure('rai', origin.rai)} at the fit"
        lead.append(("Score", f"Its overall score is {figures}, on the measures that both have."))
    impact = evaluation.scores.get("disparate_impact")
    if origin is not None and origin.disparate_impact is not None and impact is not None:
        now, then = (subject.figure("disparate_impact", ratio) for ratio in (impact, origin.disparate_impact))
        lead.append(("Fairness", f"Its ratio is {now} now and was {then} at the fit."))
    reasons = list(_reasons_to_refit(subject))
    steady = ["The data has not drifted, so a refit has nothing to mend.", *points]
    return Opening(
        f"An existing model checked on new data: {_segments(subject)}",
        f"{which} is applied here unchanged. {_sorting(subject)} Its method is {_method(evaluation)}.",
        lead,
        "Keep or refit? " + ("Refit it, by building it again on the new data." if reasons else "It can be kept."),
        [*reasons, *points] if reasons else steady,
    )


def _drift(subject: Subject) -> str:
    if found := subject.findings("drift"):
        return f"Yes, the data has drifted. {found[0].message}"
    if (origin := subject.evaluation.origin) and origin.data_id == subject.evaluation.data_id:
        return "No drift: this is the very table that it was fitted on."
    return "No drift: neither the columns nor the segments' sizes have changed enough to matter, or beyond chance."


def _reasons_to_refit(subject: Subject) -> Iterator[str]:
    evaluation, origin = subject.evaluation, subject.evaluation.origin
    if subject.findings("drift"):
        yield "The data has changed since it was fitted."
    if empty := [cluster_title(cluster) for cluster, rows in evaluation.sizes.items() if not rows]:
        yield f"Nobody is placed in {listed(empty, MOST_NAMED)}."
    if (
        origin
        and evaluation.verdict.answer == "no"
        and (before := origin.disparate_impact or 0) >= evaluation.verdict.bar
    ):
        yield f"It was fair at the fit, with a ratio of {subject.figure('disparate_impact', before)}, and is no longer."
    if subject.checks is not None and not subject.checks.passed:
        yield "It does not meet the policy."
    elif evaluation.violations:
        yield f"It is outside the limits set for it: {evaluation.violations[0].reason}."


def _refusal(subject: Subject) -> str | None:
    if subject.checks is not None and not subject.checks.passed:
        return "Send it back: it does not meet the policy."
    if violations := subject.evaluation.violations:
        return f"Rejected: it is outside the limits set for it ({violations[0].reason}). Send it back."
    return None


def _segments(subject: Subject) -> str:
    count = counted(len(subject.evaluation.sizes), "segment")
    return f"{count} of {subject.setup.source}" if subject.setup else count


def _sorting(subject: Subject) -> str:
    evaluation = subject.evaluation
    rows = sum(evaluation.cluster_sizes) + evaluation.noise_rows
    features = [] if evaluation.algorithm == "labels" else subject.features
    short = all(len(name) <= 30 for name in features[:MOST_NAMED])
    such_as = f" such as {listed(features[:MOST_NAMED])}" * short
    by = (
        f", drawing on {counted(len(features), 'column')}{such_as}"
        if len(features) > MOST_NAMED or not short
        else f", by {listed(features)}"
    )
    noise = f" It leaves {percent(evaluation.noise_rows / rows)} in none." * bool(evaluation.noise_rows)
    sorts = f"It sorts {counted(rows, 'row')} into sets of similar ones, called segments or clusters"
    return f"{sorts}{by * bool(features)}.{noise}"


def _method(evaluation: Evaluation) -> str:
    return (
        "not known, as only its labels were given"
        if evaluation.algorithm == "labels"
        else f"“{model_name(evaluation)}”"
    )
