"""An experiment's winners and evaluations over time."""

from rai_tracker.comparison.against import Measure, from_records, incomparability
from rai_tracker.comparison.catalog import Catalog
from rai_tracker.comparison.references import experiment_runs, scored
from rai_tracker.errors import RunError
from rai_tracker.evaluation.record import Record
from rai_tracker.store.progress import Progress
from rai_tracker.store.runs import Head, Run

MOST_RECONSTRUCTED, MOST_MEASURED = 50, 10
"""Of the latest runs without a stored comparison: those that get one from their records, and from their table."""


class Step(Record):
    run: Head
    """With its progress as it was stored, or else as the records tell."""
    change: float | None = None
    """In `rai`, from the run before, where data and scoring are the same."""
    break_reason: str | None = None
    """Why this run's own scores cannot be compared with those of the one before."""


def history(catalog: Catalog, experiment: str | None, measure: Measure) -> list[Step]:
    """Oldest first."""
    runs = catalog.detailed([run for run in experiment_runs(catalog, experiment) if run.evaluation is not None])
    if not runs:
        raise RunError("No sweep of this experiment has a winner yet, and it has no evaluation.")
    # An earlier release's listing lacks the counts from which the impact on new people is estimated.
    for place, run in list(enumerate(runs))[-MOST_RECONSTRUCTED:]:
        if scored(run).verdict.columns and scored(run).new_people is None and not isinstance(run, Run):
            runs[place] = catalog.load(run)
    steps = [Step(run=run.model_copy()) for run in runs]
    for before, step in zip(map(scored, runs), steps[1:], strict=False):
        now = scored(step.run)
        step.break_reason = incomparability(before, now)
        if step.break_reason is None and before.rai is not None and now.rai is not None:
            step.change = now.rai - before.rai
    lacking = [place for place in range(len(runs)) if not _still_holds(runs[place].progress, runs[place + 1 :])]
    for place in lacking:
        steps[place].run.progress = None
    for count, place in enumerate([place for place in reversed(lacking) if place][:MOST_RECONSTRUCTED]):
        earlier, run = (run if isinstance(run, Run) else catalog.load(run) for run in runs[place - 1 : place + 1])
        steps[place].run.progress = from_records(run, earlier, measure if count < MOST_MEASURED else None)
    return steps


def _still_holds(progress: Progress | None, later: list[Head]) -> bool:
    """A sweep that was continued is one step, at its last end, and so no longer comes before those that it did."""
    if progress is None or progress.since is None:
        return False
    if (against := progress.against) is None:
        return all(run.name != progress.since or run.kind != "sweep" for run in later)
    return not against.is_outdated and (against.basis == "fit" or all(run.key != against.key for run in later))
