"""An experiment's winners and evaluations over time."""

from rai_tracker.comparison.catalog import Catalog
from rai_tracker.comparison.references import experiment_runs, scored
from rai_tracker.comparison.side_by_side import incomparability
from rai_tracker.errors import RunError
from rai_tracker.evaluation.record import Record
from rai_tracker.store.runs import Run


class Step(Record):
    run: Run
    change: float | None = None
    """In `rai`, from the run before."""
    break_reason: str | None = None
    """Why this run cannot be compared with the one before."""


def history(catalog: Catalog, experiment: str | None) -> list[Step]:
    """Oldest first."""
    runs = catalog.detailed([run for run in experiment_runs(catalog, experiment) if run.evaluation is not None])
    if not runs:
        raise RunError("No sweep of this experiment has a winner yet, and it has no evaluation.")
    steps = [Step(run=run) for run in runs]
    for before, step in zip(map(scored, runs), steps[1:], strict=False):
        now = scored(step.run)
        step.break_reason = incomparability(before, now)
        if step.break_reason is None and before.rai is not None and now.rai is not None:
            step.change = now.rai - before.rai
    return steps
