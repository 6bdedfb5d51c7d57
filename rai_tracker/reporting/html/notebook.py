"""How a result draws itself in a notebook."""

from rai_tracker.evaluation.description import cluster_title
from rai_tracker.reporting import verdict
from rai_tracker.reporting.html.report import summary
from rai_tracker.reporting.html.tables import alternatives_table
from rai_tracker.reporting.markup import render
from rai_tracker.store.runs import Run

LEADERS = 5
MOST_RULES = 8


def notebook_html(run: Run) -> str:
    """A fragment whose styles reach nothing outside it."""
    rules = list(verdict.main_rules(run).items())[:MOST_RULES]
    return str(
        render(
            "notebook.html",
            **summary(run),
            rules=[(cluster_title(cluster), text) for cluster, text in rules],
            trials=run.outcome and verdict.trials_sentence(run.outcome),
            alternatives=run.outcome and alternatives_table(run.outcome, None, LEADERS),
        )
    )
