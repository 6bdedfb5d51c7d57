"""How a result draws itself in a notebook."""

from rai_tracker.description.records import cluster_title
from rai_tracker.evaluation.checks.contract import all_checks
from rai_tracker.reporting import verdict
from rai_tracker.reporting.figures import parameters
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.html.tables import alternatives_table
from rai_tracker.reporting.markup import render
from rai_tracker.store.runs import Run, outcome_of

LEADERS = 5
MOST_RULES = 8


def notebook_html(run: Run) -> str:
    """A fragment whose styles reach nothing outside it."""
    rules = list(verdict.main_rules(run).items())[:MOST_RULES]
    evaluation, outcome, subject = run.evaluation, outcome_of(run), Subject(run)
    advice = [
        evaluation and verdict.fairness_sentence(evaluation),
        outcome and verdict.fair_alternative_sentence(outcome),
        outcome and verdict.blind_alternative_sentence(outcome),
        outcome and verdict.ties_sentence(outcome),
    ]
    return str(
        render(
            "notebook.html",
            subject=subject,
            evaluation=evaluation,
            headline=verdict.headline(run),
            parameters=evaluation and parameters(evaluation),
            findings=verdict.all_findings(run),
            checks=all_checks(),
            advice=list(filter(None, advice)),
            privacy_caveat=verdict.PRIVACY_CAVEAT,
            rules=[(cluster_title(cluster), text) for cluster, text in rules],
            trials=outcome and verdict.trials_sentence(outcome),
            alternatives=outcome and alternatives_table(subject, LEADERS),
        )
    )
