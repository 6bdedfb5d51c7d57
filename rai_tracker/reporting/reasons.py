"""Why a sweep's winner won, and what its alternative offers, as sentences."""

from collections import Counter

from rai_tracker.errors import counted
from rai_tracker.evaluation.ranking import CONDITIONS, INFORMATION, KEPT, LEAST_INFORMATION, LEAST_KEPT
from rai_tracker.evaluation.record import Evaluation, Natural
from rai_tracker.reporting.figures import impact_text, model_name, score
from rai_tracker.reporting.standings import objective_label, objective_values, ranked
from rai_tracker.store.runs import Head, Outcome
from rai_tracker.wording import group_phrase, listed, percent


def choice_paragraph(outcome: Outcome) -> str:
    """How many trials could win, and why this one did."""
    parts = (trials_sentence, _why_sentence, _top_sentence, lifted_sentence, ties_sentence)
    return " ".join(filter(None, (sentence(outcome) for sentence in parts)))


def _why_sentence(outcome: Outcome) -> str | None:
    if outcome.best is None:
        return None
    if (eligible := _eligible(outcome)) == 1:
        return "The winner is the only trial that could win."
    among = f"of the {eligible} trials that could win"
    if outcome.objective == "pareto":
        among = f"on the Pareto front, which holds {len(outcome.pareto_front)} {among}"
    elif outcome.best.confirmed:
        among += ", as a mean over fresh seeds"
    return f"The winner has the highest {objective_label(outcome)} {among}."


def _eligible(outcome: Outcome) -> int:
    return sum(trial.status == "ok" and trial.passed_over is None for trial in outcome.trials)


def _top_sentence(outcome: Outcome) -> str | None:
    if (top := outcome.highest_score) is None or top.passed_over is None:
        return None
    value, why = score(objective_values(outcome)[top.number]), CONDITIONS[top.passed_over].one
    return f"The highest, {value}, is that of {model_name(top)}, which {why} and was passed over."


def reference_sentence(run: Head) -> str | None:
    """Whether there are segments to find."""
    reference, natural = run.reference, run.natural
    if reference is not None and reference.kind == "reproducible":
        gaps = f". {broad}" if (broad := broad_gaps(natural)) else ", but no gap parts them"
        return f"{reference.clusters} segments come back in other samples of the people{gaps}."
    if natural is not None and natural.clusters > 1:
        return f"{natural.clusters} natural segments, with a gap between every two."
    if reference is not None:
        return (
            "No segments were found: no gap parts the people, and no classes both come back and show in several "
            "columns. What follows is only the most stable way to cut the table."
        )
    return None if natural is None else "No gap was found in the number columns, which is usual."


def broad_gaps(natural: Natural | None) -> str | None:
    """Of segments that are not the natural ones, in a table that has those."""
    if natural is None or natural.clusters < 2:
        return None
    return f"The data has gaps between {natural.clusters} broad groups, but not between all of these segments"


def settings_sentence(outcome: Outcome) -> str:
    if not (shares := outcome.importances):
        return "No setting's effect could be told from chance in these trials."
    words = {"clusters": "the number of clusters", "algorithm": "the algorithm"}
    parts = [f"{words.get(name, name)} explains {percent(share)}" for name, share in shares.items()]
    return f"Of the variance in {objective_label(outcome)} within the limits, {listed(parts, len(parts))}."


def is_tested(evaluation: Evaluation) -> bool:
    """Costly tests run only on the models that a sweep names, so the others' lack of findings says little."""
    return evaluation.agreement is not None or evaluation.structure is not None


def trials_sentence(outcome: Outcome, *, with_reasons: bool = True) -> str:
    statuses = Counter(trial.status for trial in outcome.trials)
    reasons = Counter(trial.violations[0].reason for trial in outcome.trials if trial.violations)
    passed = Counter(trial.passed_over for trial in outcome.trials)
    parts = [f"{_eligible(outcome)} could win"]
    if with_reasons:
        parts += [f"{passed[reason]} {condition.many}" for reason, condition in CONDITIONS.items() if passed[reason]]
    if with_reasons and statuses["rejected"]:
        why = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
        parts.append(f"{statuses['rejected']} rejected" + f" ({why})" * bool(why))
    if statuses["failed"]:
        parts.append(f"{statuses['failed']} failed")
    ending = {
        "exhausted": " Every parameter set was tried.",
        "time_limit": " The time limit ended the search.",
        "interrupted": " The search was interrupted.",
    }.get(outcome.stopped, "")
    ranking = "" if outcome.objective == "rai" else f", ranked by {objective_label(outcome)}"
    return f"{counted(len(outcome.trials), 'trial')}{ranking}: {', '.join(parts)}.{ending}"


def ties_sentence(outcome: Outcome) -> str | None:
    winner = outcome.best and outcome.best.number
    tied = [model_name(other) for other in outcome.finalists if other.tied_with_best and other.number != winner]
    return f"Within the noise of the metrics, {listed(tied)} cannot be told from the winner." if tied else None


def fair_alternative_sentence(outcome: Outcome) -> str | None:
    """The fair alternative and its cost, or that there is none. None when no disparity calls for one."""
    best, fair = outcome.best, outcome.fair_alternative
    if best is None or not (fair or best.verdict.answer == "no"):
        return None
    if fair is None:
        bar = best.verdict.bar
        if any(trial.status == "ok" and trial.verdict.reaches() for trial in outcome.trials):
            return f"No fair alternative: a disparate impact of {bar:g} was reached, but not search.fair_impact."
        return (
            f"No fair alternative: no trial within the limits can be expected to reach a disparate impact of {bar:g}. "
            f"Search for one with limits.at_least.disparate_impact={bar:g}."
        )
    return f"Fair alternative: {model_name(fair)} {fairer_clause(fair, best, outcome)}"


def fairer_clause(fair: Evaluation, winner: Evaluation, outcome: Outcome) -> str:
    """For whom the alternative is fairer than the winner, and at what cost."""
    pairs = [
        " and ".join(group_phrase(finding.details["column"], finding.details[side]) for side in ("group", "reference"))
        for finding in winner.findings
        if finding.code == "group_disparity" and "group" in finding.details
    ]
    unproven = [name for name, column in winner.verdict.columns.items() if column.answer != "yes"]
    whom = f"between {', and between '.join(pairs)}" if pairs else f"by {listed(unproven or [*winner.verdict.columns])}"
    drawbacks, lost = _drawbacks(fair, winner), ""
    if _loss(fair, winner, outcome) <= 0:
        why = CONDITIONS[fair.passed_over].one if fair.passed_over else "scores no higher on a closer look"
        drawbacks, lost = [text for text in drawbacks if text != why], f" It did not win, as it {why}."
    return f"is fairer {whom}{_trade(fair, winner, outcome)}. It {listed(drawbacks)}.{lost}"


def _drawbacks(fair: Evaluation, winner: Evaluation) -> list[str]:
    found = ["needs no sensitive column to place people" + ", but was fitted with one" * fair.fitted_with_sensitive]
    if fair.uses_sensitive:
        found = ["reads people's group to place them"]
    if fair.passed_over in ("merges_segments", "no_exact_rule"):
        found.append(CONDITIONS[fair.passed_over].one)
    ours, theirs = (model.values.get(INFORMATION) for model in (fair, winner))
    if ours is not None and theirs and ours < LEAST_INFORMATION * theirs:
        found.append(f"tells {percent(1 - ours / theirs)} less about people than the winner")
    codes = {finding.code for finding in fair.findings}
    doubts = {"unstable_cluster": CONDITIONS["unstable"].one, "no_structure": "may show no real segments"}
    return found + [text for code, text in doubts.items() if code in codes]


def lifted_sentence(outcome: Outcome) -> str | None:
    """The conditions on a winner that no trial could meet, and what keeping the natural segments would take."""
    if outcome.best is None or not outcome.lifted:
        return None
    sentence = f"No trial meets every condition: the winner {listed([CONDITIONS[key].one for key in outcome.lifted])}."
    kept = outcome.best.scores.get(KEPT, 1)
    keepers = [
        trial for trial in outcome.trials if trial.violations and trial.scores.get(KEPT, 0) >= max(kept, LEAST_KEPT)
    ]
    if "merges_segments" not in outcome.lifted or not keepers:
        return sentence
    keeper = max(keepers, key=lambda trial: (not _is_degenerate(trial), not trial.uses_sensitive, trial.rai or 0))
    return (
        f"{sentence} {model_name(keeper)} keeps them, at RAI {score(keeper.rai)}, but {keeper.violations[0].message}."
    )


def _is_degenerate(trial: Evaluation) -> bool:
    """Splitting off a few rows scores high, so such a trial's score is no measure of what was given up."""
    return any(v.limit.endswith(("_cluster_rows", "_cluster_share", "_noise_share")) for v in trial.violations)


def blind_alternative_sentence(outcome: Outcome) -> str | None:
    """A fair algorithm that wins hides the skew that it corrects, and some users may not use it."""
    best = outcome.best
    if best is None or not best.uses_sensitive:
        return None
    blind = next((trial for trial in ranked(outcome) if trial.status == "ok" and not trial.uses_sensitive), None)
    if blind is None:
        return None
    skews = [finding.message for finding in blind.findings if finding.code == "group_disparity"]
    warning = f" That model has a group disparity: {' '.join(skews)}" if skews else ""
    return f"Best model that uses no sensitive column: {model_name(blind)}{_trade(blind, best, outcome)}.{warning}"


def _loss(other: Evaluation, best: Evaluation, outcome: Outcome) -> float:
    """Of the figures as they are printed, so that the reader's own sum agrees."""
    values = objective_values(outcome)
    return round(values.get(best.number) or 0, 2) - round(values.get(other.number) or 0, 2)


def _trade(other: Evaluation, best: Evaluation, outcome: Outcome) -> str:
    """What it gains and costs against the winner, as the end of a sentence."""
    loss, name = _loss(other, best, outcome), objective_label(outcome)
    cost = f"for {loss:.2f} of the {name}" if loss > 0 else f"at no cost in {name}"
    doubt = " (too few rows to be sure)" * (other.verdict.answer == "too_few_rows")
    impacts = f"a disparate impact of {impact_text(other)} on new people{doubt} against {impact_text(best)}"
    return f": expect {impacts}, {cost}" if other.new_people and best.new_people else f", {cost}"
