"""A run as a page: the report to sign off, the overview for MLflow's narrow frame, and a notebook's short form."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from rai_tracker.evaluation.checks.contract import all_checks
from rai_tracker.evaluation.policy import Policy
from rai_tracker.reporting import preparation, progress, reasons, verdict
from rai_tracker.reporting.charts.sweep import sweep_charts
from rai_tracker.reporting.html import glossary, segments, tables
from rai_tracker.reporting.html.answers import answers
from rai_tracker.reporting.html.opening import opening
from rai_tracker.reporting.html.subject import Subject
from rai_tracker.reporting.markup import render
from rai_tracker.store.runs import EvaluationRun, Run, Sweep

OVERVIEW = "overview.html"
MOST_STEPS = 30


class Step(NamedTuple):
    """A sweep or an evaluation of the experiment, in the words that MLflow's tags hold."""

    name: str
    time: datetime
    is_winner: bool
    model: str
    score: str
    impact: str
    changed: str
    against: str


def report_html(run: Run, sweep: Sweep | None = None, policy: Policy | None = None) -> str:
    """`sweep` is the one that a trial belongs to. `policy` stands in for the one that the run was made under."""
    subject = Subject(run, sweep, policy)
    return _page("report.html", subject, opening=opening(subject), glossary=glossary)


def overview_html(run: Sweep | EvaluationRun, steps: Sequence[Step] = ()) -> str:
    """`steps` are this run and up to `MOST_STEPS` before it, newest first."""
    return _page(OVERVIEW, Subject(run), steps=steps[:MOST_STEPS], has_more_steps=len(steps) > MOST_STEPS)


def notebook_html(run: Run) -> str:
    """A fragment whose styles reach nothing outside it."""
    return _page("notebook.html", Subject(run))


def _page(template: str, subject: Subject, **values: object) -> str:
    """The pages share their parts, and so the record and the modules that word it."""
    values |= {"subject": subject, "run": subject.run, "evaluation": subject.run.evaluation, "outcome": subject.outcome}
    values |= {"preparation": preparation, "progress": progress, "reasons": reasons, "verdict": verdict}
    values |= {"segments": segments, "tables": tables, "sweep_charts": sweep_charts}
    return str(render(template, subject.users_names, answers=answers(subject), checks=all_checks(), **values))
