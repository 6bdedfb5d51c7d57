"""What the views need and MLflow lacks: views that were deleted, and the columns of runs that release 1.0 logged."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mlflow.entities import Metric, RunTag

from rai_tracker.comparison.against import from_records
from rai_tracker.comparison.catalog import Catalog
from rai_tracker.comparison.history import MOST_RECONSTRUCTED
from rai_tracker.errors import RunError, TrackingError, Unreachable
from rai_tracker.reporting.standings import places
from rai_tracker.store.runs import Run, Sweep, Trial
from rai_tracker.tracking import names
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.experiments import all_runs
from rai_tracker.tracking.reader import head_of
from rai_tracker.tracking.views import view_tags

logger = logging.getLogger(__name__)


def save_views(connection: Connection, experiment_id: str, run: Run) -> None:
    """A view is a convenience, and one that is refused holds back no run."""
    try:
        with connection.calling():
            for tag, view in view_tags(run).items():
                connection.client.set_experiment_tag(experiment_id, tag, view)
    except Unreachable:
        raise
    except TrackingError as error:
        logger.warning("The leaderboard's view was not saved, but the runs are published. %s", str(error)[:300])


def mend(connection: Connection, catalog: Catalog, experiment_id: str, run: Run) -> None:
    """For a sweep or an evaluation. It only adds, so a name or a note that someone has edited stays."""
    save_views(connection, experiment_id, run)
    try:
        with connection.calling():
            _rank_trials(connection, experiment_id, run)
            _describe_steps(connection, catalog, experiment_id, run.experiment)
    except TrackingError as error:  # As where the user may only read.
        logger.warning("Older runs lack some of the views' columns. %s", str(error)[:300])


def _rank_trials(connection: Connection, experiment_id: str, sweep: Run) -> None:
    if not isinstance(sweep, Sweep) or not (standing := places(sweep)):
        return
    trials = {str(trial.number): trial for trial in sweep.outcome.trials if trial.number in standing}
    for logged in all_runs(connection, [experiment_id], f"tags.`{names.FAMILY}` = '{sweep.key}'"):
        if (trial := trials.get(logged.data.tags.get(names.TRIAL, ""))) and names.RANK not in logged.data.metrics:
            place = standing[trial.number]
            run = Trial(
                **sweep.model_dump(include={"key", "name", "experiment", "time"}),
                sweep_key=sweep.key,
                setup=sweep.setup,
                evaluation=trial,
                natural=sweep.natural,
            )
            if logged.info.run_name == trial.title:
                connection.client.set_tag(logged.info.run_id, names.RUN_NAME, names.title(run, place))
            tags = names.readable_tags(run) | names.place_tags(place)
            _add(connection, logged, sweep, tags, {names.RANK: place.rank})


def _describe_steps(connection: Connection, catalog: Catalog, experiment_id: str, experiment: str) -> None:
    condition = f"tags.`{names.KIND}` != 'trial'"
    newest = connection.client.search_runs([experiment_id], condition, max_results=MOST_RECONSTRUCTED)
    steps = [(head_of(logged, experiment), logged) for logged in newest if names.KEY in logged.data.tags]
    steps = sorted((step for step in steps if step[0].evaluation is not None), key=lambda step: step[0].time)
    for earlier, (head, logged) in zip([None, *(head for head, _ in steps)], steps, strict=False):
        if (names.CHANGED if earlier else names.SCORE) in logged.data.tags:
            continue
        with suppress(RunError):  # A colleague's run without its record.
            run = catalog.load(head)
            run.progress = from_records(run, catalog.load(earlier)) if earlier else None
            _add(connection, logged, run, names.readable_tags(run), names.progress_metrics(run))


def _add(connection: Connection, logged: Any, run: Run, tags: Mapping[str, str], metrics: Mapping[str, float]) -> None:
    moment = int(run.time.timestamp() * 1000)
    connection.client.log_batch(
        logged.info.run_id,
        [Metric(key, value, moment, 0) for key, value in metrics.items() if key not in logged.data.metrics],
        tags=[RunTag(key, value) for key, value in tags.items() if key not in logged.data.tags],
        synchronous=True,
    )
