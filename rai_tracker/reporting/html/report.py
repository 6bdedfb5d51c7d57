"""One offline page about a sweep, a trial or an evaluation, for a reader who has nothing else."""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from rai_tracker.evaluation.description import Description, cluster_title
from rai_tracker.evaluation.findings.wording import percent
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting import verdict
from rai_tracker.reporting.charts.clusters import accuracy_sentence, sizes_svg, tree_svg
from rai_tracker.reporting.charts.sweep import sweep_charts
from rai_tracker.reporting.figures import label, parameters
from rai_tracker.reporting.html import glossary, tables
from rai_tracker.reporting.markup import render
from rai_tracker.store.runs import Run

MOST_NODES_PER_PAGE = 41


class ScoreLine(NamedTuple):
    name: str
    score: float | None
    entry: glossary.Entry
    detail: str
    """What an aspect is made of, or what a metric counts towards."""


def report_html(run: Run, sweep: Run | None = None) -> str:
    """`sweep` is the one that a trial belongs to, and gives the alternatives."""
    evaluation, description = run.evaluation, run.description or Description()
    setup, outcome = run.setup or (sweep and sweep.setup), run.outcome or (sweep and sweep.outcome)
    weights = setup.scoring.get("weights", {}) if setup else {}
    values = summary(run, sweep) | {
        "setup": setup,
        "outcome": outcome,
        "description": description,
        "cluster_title": cluster_title,
        "percent": percent,
        "sizes": description.clusters and sizes_svg(description),
        "profiles": tables.profile_tables(description, description.profiles, "Typical values"),
        "outcomes": tables.share_tables(description, description.outcome_counts)
        + tables.profile_tables(description, description.outcome_means, "Mean outcomes"),
        "groups": tables.share_tables(description, description.groups),
        "tree": description.tree and tree_svg(description),
        "tree_is_long": len(description.tree) > MOST_NODES_PER_PAGE,
        "accuracy": accuracy_sentence(description),
    }
    if evaluation:
        values |= {
            "aspects": _aspect_lines(evaluation, weights),
            "metrics": _metric_lines(evaluation, weights),
            "by_column": tables.by_column_tables(evaluation, [table.column for table in description.groups]),
            "drift": tables.drift_tables(evaluation.drift or {}),
        }
    if outcome:
        values |= {
            "trials": verdict.trials_sentence(outcome),
            "alternatives": tables.alternatives_table(outcome, evaluation if run.kind == "trial" else None),
            "charts": sweep_charts(outcome),
        }
    return str(render("report.html", **values))


def summary(run: Run, sweep: Run | None = None) -> dict[str, Any]:
    """What the template `summary.html` shows: the verdict, the scores and the findings."""
    evaluation, outcome = run.evaluation, run.outcome
    if sweep and sweep.outcome and sweep.outcome.best and evaluation and sweep.outcome.best.number == evaluation.number:
        outcome = sweep.outcome
    advice = [
        verdict.unproven_disparity_sentence(run),
        verdict.untested_structure_sentence(run, sweep),
        evaluation and verdict.sensitive_use_sentence(evaluation),
        outcome and verdict.fair_alternative_sentence(outcome),
        outcome and verdict.blind_alternative_sentence(outcome),
        outcome and verdict.ties_sentence(outcome),
    ]
    return {
        "run": run,
        "evaluation": evaluation,
        "headline": verdict.headline(run),
        "parameters": evaluation and parameters(evaluation),
        "findings": verdict.all_findings(run),
        "finding_titles": glossary.FINDING_TITLES,
        "advice": list(filter(None, advice)),
        "privacy_caveat": verdict.PRIVACY_CAVEAT,
    }


def _counting(evaluation: Evaluation, parts: Mapping[str, float]) -> dict[str, float]:
    """The parts that have a weight and a score, each with its share."""
    counted = {part: weight for part, weight in parts.items() if weight > 0 and evaluation.score_of(part) is not None}
    return {part: weight / sum(counted.values()) for part, weight in counted.items()}


def _aspect_lines(evaluation: Evaluation, weights: Mapping[str, Mapping[str, float]]) -> list[ScoreLine]:
    lines = []
    for name in dict.fromkeys(["rai", *evaluation.aspects, *weights]):
        parts = _counting(evaluation, weights.get(name, {}))
        made_of = ", ".join(f"{label(part)} {share:.0%}" for part, share in parts.items())
        entry = glossary.ASPECT_ENTRIES.get(name, glossary.OWN_ASPECT)
        lines.append(ScoreLine(name, evaluation.score_of(name), entry, made_of))
    return lines


def _metric_lines(evaluation: Evaluation, weights: Mapping[str, Mapping[str, float]]) -> list[ScoreLine]:
    shares = {"rai": 1.0}
    for aspect in reversed(list(TopologicalSorter(weights).static_order())):
        for part, share in _counting(evaluation, weights.get(aspect, {})).items():
            shares[part] = shares.get(part, 0) + share * shares.get(aspect, 0)
    return [
        ScoreLine(
            name,
            evaluation.scores.get(name),
            glossary.METRIC_ENTRIES.get(name, glossary.OWN_METRIC),
            f"{percent(shares[name])} of the RAI score" if shares.get(name) else "not in the RAI score" * bool(weights),
        )
        for name in sorted(evaluation.scores | evaluation.not_applicable, key=lambda name: -shares.get(name, 0))
    ]
