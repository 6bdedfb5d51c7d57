"""A run as a page: the report for the person who signs it off, and the short form that a notebook shows."""

from rai_tracker.evaluation.checks.contract import all_checks
from rai_tracker.evaluation.policy import Policy
from rai_tracker.reporting import reasons, verdict
from rai_tracker.reporting.charts.sweep import sweep_charts
from rai_tracker.reporting.html import glossary, segments, tables
from rai_tracker.reporting.html.answers import answers
from rai_tracker.reporting.html.opening import opening
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.markup import render
from rai_tracker.store.runs import Run, Sweep


def report_html(run: Run, sweep: Sweep | None = None, policy: Policy | None = None) -> str:
    """`sweep` is the one that a trial belongs to. `policy` stands in for the one that the run was made under."""
    subject = Subject(run, sweep, policy)
    charts = sweep_charts(subject.outcome).values() if subject.outcome else []
    return page("report.html", subject, opening=opening(subject), glossary=glossary, charts=charts)


def notebook_html(run: Run) -> str:
    """A fragment whose styles reach nothing outside it."""
    return page("notebook.html", Subject(run))


def page(template: str, subject: Subject, **values: object) -> str:
    """With all that the shared parts need: `answers.html`, `cards.html`, `tiles.html` and `findings.html`."""
    shared = {
        "subject": subject,
        "run": subject.run,
        "evaluation": subject.run.evaluation,
        "answers": answers(subject),
        "checks": all_checks(),
        "verdict": verdict,
        "reasons": reasons,
        "segments": segments,
        "tables": tables,
    }
    return str(render(template, names=subject.users_names, **shared | values))
