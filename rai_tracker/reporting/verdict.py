"""A model's verdict, in the sentences that the terminal, the MLflow page and the report share."""

from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.description.records import cluster_phrase
from rai_tracker.evaluation.record import ASPECTS, Evaluation, Finding
from rai_tracker.evaluation.verdict import Answer, ColumnVerdict, Verdict
from rai_tracker.reporting.figures import label, model_name, score
from rai_tracker.reporting.standings import objective_label, objective_values
from rai_tracker.store.runs import Run, Sweep, outcome_of
from rai_tracker.wording import group_phrase, listed, percent, rounded_down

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


def headline(run: Run) -> str:
    evaluation = run.evaluation
    if evaluation is None:
        return "No trial met the limits." if outcome_of(run) else "This sweep has no result yet."
    if evaluation.status == "failed":
        return f"{evaluation.algorithm} failed: {evaluation.error}"
    if evaluation.status == "rejected":
        scored = "" if evaluation.rai is None else f" Its RAI score, {evaluation.rai:.2f}, does not count."
        return f"Rejected: {model_name(evaluation)} is outside the limits.{scored}"
    opening, totals = "", f"RAI score {score(evaluation.rai)}"
    if isinstance(run, Sweep):
        opening, objective = "Winner: " if run.state == "finished" else "Best so far: ", objective_label(run.outcome)
        margin = evaluation.confirmed.high - evaluation.confirmed.mean if evaluation.confirmed else 0
        own = score(objective_values(run.outcome)[evaluation.number]) + f" ±{margin:.2f}" * (margin >= 0.005)
        totals = f"{objective} {own}" + f", {totals}" * (objective != label("rai"))
    weakest = next((name for name in ASPECTS if evaluation.aspects.get(name, -1) == evaluation.min_aspect), None)
    aspect = f"; the weakest aspect is {weakest} ({score(evaluation.min_aspect)})" if weakest else ""
    return f"{opening}{model_name(evaluation)}, {totals}{aspect}."


def fairness_sentence(evaluation: Evaluation, *, with_ranges: bool = False) -> str | None:
    """The verdict by each sensitive column, what the model does with them, and how far the stored model differs."""
    verdict = evaluation.verdict
    if not verdict.columns:
        return _imitation_sentence(evaluation)
    claims = [
        f"{_CLAIMS[column.answer]} {name}: {_grounds(name, column, None if at else verdict.bar, with_ranges)}."
        for at, (name, column) in enumerate(sorted(verdict.columns.items(), key=lambda pair: pair[1].standing))
    ]
    remarks = (_set_aside_sentence, _imitation_sentence, _reading_sentence)
    return " ".join(filter(None, [*claims, *(remark(evaluation) for remark in remarks)]))


def fairness_claims(verdict: Verdict) -> str:
    """The answers alone, each with the impact to expect."""
    return " ".join(
        f"{_CLAIMS[column.answer]} {name}"
        + (f" (disparate impact {rounded_down(column.expected)})." if column.new_people else ".")
        for name, column in verdict.columns.items()
    )


def _grounds(name: str, column: ColumnVerdict, bar: float | None, with_range: bool) -> str:
    """The figures behind one column's answer, as a clause."""
    expected, parts = column.new_people, []
    if skewed := [group_phrase(name, group) for group in column.skewed_small_groups]:
        parts.append(f"{listed(skewed)} {'is' if len(skewed) == 1 else 'are'} small, but skewed beyond chance")
    if column.impact is None:
        return parts[0] if parts else "it has no two groups large enough to compare"
    figure = f"disparate impact {rounded_down(column.impact)}{' among the large groups' * bool(skewed)}"
    if expected is not None and (is_flattered := expected.disparate_impact < column.impact):
        figure += f" on these rows, but expect {rounded_down(expected.disparate_impact)} on new people"
    if expected is not None and (with_range or is_flattered or column.answer == "too_few_rows"):
        figure += f" ({rounded_down(expected.low)} to {expected.high:.2f})"
    parts.append(figure if bar is None else f"{figure}, where {bar:g} is fair")
    if column.rows_needed:
        parts.append(f"about {column.rows_needed:,} people would tell")
    if column.too_small and column.answer == "yes":
        parts.append(
            f"{listed(column.too_small, 3)} {'is' if len(column.too_small) == 1 else 'are'} too small to judge"
        )
    return "; ".join(parts)


def _set_aside_sentence(evaluation: Evaluation) -> str | None:
    if not (tiny := [cluster_phrase(cluster, evaluation.segment_names) for cluster in evaluation.verdict.set_aside]):
        return None
    return f"This leaves out {listed(tiny, 4)}, with under {FEWEST_ROWS} rows{' each' * (len(tiny) > 1)}."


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


def who(run: Run) -> dict[int, str]:
    """Each segment in words. A trial that was not examined has only the main rule of each."""
    if run.evaluation and run.evaluation.segments:
        return {segment.cluster: segment.description for segment in run.evaluation.segments}
    rules = run.description.main_rules if run.description else {}
    return {cluster: f"mainly {rule.text}" for cluster, rule in rules.items()}
