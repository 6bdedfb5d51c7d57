"""The plain sentences that the terminal, the MLflow page and the report share."""

import shlex
from collections import Counter
from typing import Any

from rai_tracker.description.records import cluster_phrase
from rai_tracker.description.small_cells import SMALLEST_SHOWN
from rai_tracker.errors import counted
from rai_tracker.evaluation.pick import KEPT, LEAST_KEPT
from rai_tracker.evaluation.record import ASPECTS, Evaluation, Finding
from rai_tracker.evaluation.verdict import Answer, ColumnVerdict, Verdict
from rai_tracker.reporting.figures import model_name, score
from rai_tracker.reporting.standings import objective_label, objective_values, ranked
from rai_tracker.store.runs import Outcome, Run, Setup, Sweep, outcome_of
from rai_tracker.wording import listed, percent, rounded_down

PRIVACY_CAVEAT = "Privacy here means stability, not a privacy guarantee."
ANSWERS: dict[Answer, str] = {
    "yes": "Yes",
    "no": "No",
    "too_few_rows": "Too few rows to tell",
    "not_tested": "Not tested",
}
_CLAIMS: dict[Answer, str] = {
    "yes": "Fair by",
    "no": "Not fair by",
    "too_few_rows": "Too few rows to tell whether it is fair by",
    "not_tested": "Not tested for fairness by",
}
PASSED_OVER = {
    "merges_segments": "merges natural segments",
    "splits_segments": "cuts through a natural segment",
    "uses_sensitive": "reads a sensitive column",
}
_MANY_PASSED_OVER: dict[Any, str] = {
    "merges_segments": "merge segments",
    "splits_segments": "split segments",
    "uses_sensitive": "read the group",
}


def headline(run: Run) -> str:
    evaluation = run.evaluation
    if evaluation is None:
        return "No trial met the limits." if outcome_of(run) else "This sweep has no result yet."
    if evaluation.status == "failed":
        return f"{evaluation.algorithm} failed: {evaluation.error}"
    if evaluation.status == "rejected":
        scored = "" if evaluation.rai is None else f" Its RAI score, {evaluation.rai:.2f}, does not count."
        return f"Rejected: {model_name(evaluation)} is outside the limits.{scored}"
    opening = ("Winner: " if run.state == "finished" else "Best so far: ") * (run.kind == "sweep")
    return f"{opening}{model_name(evaluation)}, RAI score {score(evaluation.rai)}."


def aspects_sentence(evaluation: Evaluation) -> str | None:
    scores = {name: evaluation.aspects[name] for name in ASPECTS if name in evaluation.aspects}
    if not scores:
        return None
    figures = ", ".join(f"{name} {value:.2f}" for name, value in scores.items())
    return f"{figures.capitalize()}; the weakest is {min(scores, key=scores.__getitem__)}."


def trials_sentence(outcome: Outcome) -> str:
    statuses = Counter(trial.status for trial in outcome.trials)
    reasons = Counter(trial.violations[0].reason for trial in outcome.trials if trial.violations)
    passed = Counter(trial.passed_over for trial in outcome.trials)
    parts = [f"{statuses['ok'] - passed.total() + passed[None]} could win"]
    parts += [f"{passed[reason]} {what}" for reason, what in _MANY_PASSED_OVER.items() if passed[reason]]
    if statuses["rejected"]:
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
    use = "It uses a sensitive column" if fair.uses_sensitive else "It uses no sensitive column"
    fitted = ", but was fitted with one" * (fair.fitted_with_sensitive and not fair.uses_sensitive)
    merges = " It merges natural segments." * (fair.scores.get(KEPT, 1) < min(LEAST_KEPT, best.scores.get(KEPT, 1)))
    return f"Fair alternative: {_against_winner(fair, best, outcome)}. {use} to assign people{fitted}.{merges}"


def passed_over_sentence(sweep: Sweep) -> str | None:
    """Where the highest score did not win: which model has it, why not, and by how much."""
    outcome = sweep.outcome
    if not (best := outcome.best) or not (top := outcome.highest_score) or not top.passed_over:
        return None
    values = objective_values(outcome)
    lead, why = _printed_gap(values[top.number] or 0, values[best.number] or 0), PASSED_OVER[top.passed_over]
    by = f"{lead:.2f}" if lead >= 0.005 else "under 0.01"
    return f"Passed over: {model_name(top)} scores {by} more, but {why}. It is {shlex.quote(f'{sweep.name}:top')}."


def least_kept(setup: Setup) -> float:
    """The `segments_kept` under which a model of this run merges natural segments."""
    return float(setup.config.get("search", {}).get("least_kept", LEAST_KEPT))


def merged_segments_sentence(sweep: Sweep) -> str | None:
    """What it cost that no model within the limits keeps the natural segments."""
    outcome, best, least = sweep.outcome, sweep.evaluation, least_kept(sweep.setup)
    if best is None or (kept := best.scores.get(KEPT, 1)) >= least:
        return None
    keepers = [trial for trial in outcome.trials if trial.scores.get(KEPT, 0) >= least]
    part = f"only {percent(kept)} of one is in clusters of its own" if kept else "one has no cluster of its own"
    sentence = f"The winner merges natural segments: {part}."
    if not keepers:
        return f"{sentence} No trial keeps them."
    keeper = max(keepers, key=lambda t: (t.status == "ok", not _is_degenerate(t), not t.uses_sensitive, t.rai or 0))
    why = f", but {keeper.violations[0].message}" if keeper.violations else ""
    why = why or ", but reads a sensitive column" * keeper.uses_sensitive
    return f"{sentence} {model_name(keeper)} keeps them, at RAI {score(keeper.rai)}{why}."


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
    return f"Best model that uses no sensitive column: {_against_winner(blind, best, outcome)}.{warning}"


def _against_winner(other: Evaluation, best: Evaluation, outcome: Outcome) -> str:
    figures = [model_name(other), _cost("RAI score", other.rai, best.rai)]
    if outcome.objective not in ("rai", "pareto"):
        values = objective_values(outcome)
        figures.append(_cost(objective_label(outcome), values.get(other.number), values.get(best.number)))
    if other.new_people and best.new_people:
        others, winners = (rounded_down(model.disparate_impact) for model in (other.new_people, best.new_people))
        doubt = ", with too few rows to be sure" * (other.verdict.answer == "too_few_rows")
        figures.append(f"disparate impact {others} against {winners} on new people{doubt}")
    return ", ".join(figures)


def _cost(name: str, other: float | None, best: float | None) -> str:
    if other is None or best is None:
        return f"{name} {score(other)}"
    loss = _printed_gap(best, other)
    difference = f"{abs(loss):.2f} {'below' if loss > 0 else 'above'}" if loss else "level with"
    return f"{name} {other:.2f} ({difference} the winner)"


def _printed_gap(first: float, second: float) -> float:
    """The difference of the figures as they are printed, so that the reader's own sum agrees."""
    return round(first, 2) - round(second, 2)


def fairness_sentence(evaluation: Evaluation) -> str | None:
    """The verdict by each sensitive column, what the model does with them, and how far the stored model differs."""
    verdict = evaluation.verdict
    if not verdict.columns:
        return _imitation_sentence(evaluation)
    claims = [
        f"{_CLAIMS[column.answer]} {name}: {_grounds(name, column, verdict.bar)}."
        for name, column in sorted(verdict.columns.items(), key=lambda pair: pair[1].standing)
    ]
    remarks = (_set_aside_sentence, _imitation_sentence, _reading_sentence)
    return " ".join(filter(None, [*claims, *(remark(evaluation) for remark in remarks)]))


def fairness_claims(verdict: Verdict) -> str:
    """The answers alone, each with the impact to expect."""
    return " ".join(
        f"{_CLAIMS[column.answer]} {name}{f' (impact {rounded_down(column.expected)})' * bool(column.new_people)}."
        for name, column in verdict.columns.items()
    )


def _grounds(name: str, column: ColumnVerdict, bar: float) -> str:
    """The figures behind one column's answer, as a clause."""
    expected, parts = column.new_people, []
    if skewed := [f"{name}={group}" for group in column.skewed_small_groups]:
        parts.append(f"{listed(skewed)} {'is' if len(skewed) == 1 else 'are'} small, but skewed beyond chance")
    if column.impact is None:
        return parts[0] if parts else "it has no two groups large enough to compare"
    figure = f"disparate impact {rounded_down(column.impact)}{' among the large groups' * bool(skewed)}"
    if expected is not None and (is_flattered := expected.disparate_impact < column.impact):
        figure += f" on these rows, but expect {rounded_down(expected.disparate_impact)} on new people"
    if expected is not None and (is_flattered or column.answer == "too_few_rows"):
        figure += f" ({rounded_down(expected.low)} to {expected.high:.2f})"
    parts.append(f"{figure}, where {bar:g} is fair")
    if column.rows_needed:
        parts.append(f"about {column.rows_needed:,} rows would tell")
    if column.too_small and column.answer == "yes":
        parts.append(
            f"{listed(column.too_small, 3)} {'is' if len(column.too_small) == 1 else 'are'} too small to judge"
        )
    return "; ".join(parts)


def _set_aside_sentence(evaluation: Evaluation) -> str | None:
    if not (tiny := [cluster_phrase(cluster, evaluation.segment_names) for cluster in evaluation.verdict.set_aside]):
        return None
    return f"This leaves out {listed(tiny, 4)}, with under {SMALLEST_SHOWN} rows{' each' * (len(tiny) > 1)}."


def _imitation_sentence(evaluation: Evaluation) -> str | None:
    if (stored := evaluation.imitation) is None:
        is_unlike = evaluation.agreement is not None and evaluation.agreement < 1 and not evaluation.exact_rule
        return f"The stored model agrees with these labels at ARI {evaluation.agreement:.2f}." if is_unlike else None
    if not stored.moved_share:
        return None
    moved = f"only imitates these labels, and places {percent(stored.moved_share)} of the rows elsewhere"
    own, theirs = (rounded_down(side.scores.get("disparate_impact", 1)) for side in (stored, evaluation))
    return f"The stored model {moved}{f': its disparate impact is {own} against their {theirs}' * (own != theirs)}."


def _reading_sentence(evaluation: Evaluation) -> str | None:
    if evaluation.uses_sensitive:
        return "It reads people's group to place them, which may be unlawful in some uses."
    if evaluation.fitted_with_sensitive:
        return "It was fitted with the groups, but places people without them."
    return None


def all_findings(run: Run) -> list[Finding]:
    found = [
        *(run.outcome.findings if isinstance(run, Sweep) else []),
        *(run.evaluation.findings if run.evaluation else []),
    ]
    return list({finding.message: finding for finding in found}.values())


def main_rules(run: Run) -> dict[int, str]:
    return {cluster: rule.text for cluster, rule in run.description.main_rules.items()} if run.description else {}
