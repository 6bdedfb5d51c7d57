"""One offline page about a sweep, a trial or an evaluation, for the person who signs it off."""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from typing import NamedTuple

from rai_tracker.description.records import Description, cluster_title
from rai_tracker.evaluation.checks.contract import all_checks
from rai_tracker.evaluation.policy import Policy
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting import verdict
from rai_tracker.reporting.charts.clusters import accuracy_sentence
from rai_tracker.reporting.charts.sweep import sweep_charts
from rai_tracker.reporting.figures import label, parameters
from rai_tracker.reporting.html import glossary, segments, tables
from rai_tracker.reporting.html.answers import answers
from rai_tracker.reporting.html.opening import opening
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.markup import render
from rai_tracker.store.runs import Run, Setup, Sweep
from rai_tracker.wording import percent


class ScoreLine(NamedTuple):
    name: str
    score: float | None
    entry: glossary.Entry
    detail: str
    """What an aspect is made of, or what a metric counts towards."""


def report_html(run: Run, sweep: Sweep | None = None, policy: Policy | None = None) -> str:
    """`sweep` is the one that a trial belongs to. `policy` stands in for the one that the run was made under."""
    subject = Subject(run, sweep, policy)
    evaluation, description = run.evaluation, run.description or Description()
    setup, outcome, answered = subject.setup, subject.outcome, answers(subject)
    weights = setup.scoring.get("weights", {})
    values: dict[str, object] = {
        "subject": subject,
        "run": run,
        "evaluation": evaluation,
        "setup": setup,
        "outcome": outcome,
        "description": description,
        "opening": opening(subject, answered),
        "answers": answered,
        "findings": verdict.all_findings(run),
        "checks": all_checks(),
        "untested": verdict.untested_structure_sentence(run, sweep),
        "cluster_title": cluster_title,
        "percent": percent,
        "raw_value": tables.raw_value,
        "privacy_caveat": verdict.PRIVACY_CAVEAT,
    }
    if evaluation:
        values |= {
            "parameters": parameters(evaluation),
            "aspects": _aspect_lines(evaluation, weights),
            "metrics": _metric_lines(evaluation, setup, weights),
            "by_column": tables.by_column_tables(subject, [table.column for table in description.groups]),
            "drift": tables.drift_tables(evaluation.drift or {}),
        }
    if evaluation and description.clusters:
        values |= {
            "cards": list(segments.cards(evaluation, description)),
            "panels": segments.panels(description),
            "profiles": tables.profile_tables(description, description.profiles, "Typical values"),
            "outcomes": tables.share_tables(description, description.outcome_counts),
            "groups": tables.share_tables(description, description.groups),
            "accuracy": accuracy_sentence(description),
        }
    if outcome:
        remarks = (verdict.fair_alternative_sentence, verdict.blind_alternative_sentence, verdict.ties_sentence)
        values |= {
            "trials": verdict.trials_sentence(outcome),
            "remarks": [text for sentence in remarks if (text := sentence(outcome))],
            "alternatives": tables.alternatives_table(subject),
            "charts": list(sweep_charts(outcome).values()),
        }
    return str(render("report.html", **values))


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


def _metric_lines(evaluation: Evaluation, setup: Setup, weights: Mapping[str, Mapping[str, float]]) -> list[ScoreLine]:
    shares = {"rai": 1.0}
    for aspect in reversed(list(TopologicalSorter(weights).static_order())):
        for part, share in _counting(evaluation, weights.get(aspect, {})).items():
            shares[part] = shares.get(part, 0) + share * shares.get(aspect, 0)
    return [
        ScoreLine(
            name,
            evaluation.scores.get(name),
            glossary.metric_entry(setup, name),
            f"{percent(shares[name])} of the RAI score" if shares.get(name) else "not in the RAI score" * bool(weights),
        )
        for name in sorted(evaluation.scores | evaluation.not_applicable, key=lambda name: -shares.get(name, 0))
    ]
