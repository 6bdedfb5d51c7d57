"""Finding experiments and their runs. MLflow is imported only where it is asked, as that takes seconds."""

import logging
import os
import shlex
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from rai_tracker.errors import ConfigError, ExperimentDeleted, TrackingError
from rai_tracker.tracking.connection import Connection

logger = logging.getLogger(__name__)


def check_experiment_name(connection: Connection, name: str) -> None:
    if connection.is_databricks and not name.startswith("/"):
        raise ConfigError(
            f"Databricks names an experiment by its path in the workspace, and {name!r} is none. "
            f"Give one such as --experiment {shlex.quote(f'/Shared/{name}')}"
        )


def find_experiment(connection: Connection, name: str) -> Any:
    check_experiment_name(connection, name)
    experiment = connection.client.get_experiment_by_name(name)
    if experiment is not None and not experiment.experiment_id:  # MLflow takes an empty page for an answer.
        raise TrackingError(f"What answers at {connection.address} is not MLflow.")
    if experiment is not None and experiment.lifecycle_stage == "deleted":
        raise ExperimentDeleted(
            f"The MLflow experiment {name!r} was deleted, and MLflow keeps its name reserved. Choose another "
            f"--experiment, or restore it: {connection.assignments()} mlflow experiments restore "
            f"--experiment-id {experiment.experiment_id}"
        )
    return experiment


def ensure_experiment(connection: Connection, name: str) -> str:
    from mlflow.exceptions import MlflowException

    if (experiment := find_experiment(connection, name)) is not None:
        return str(experiment.experiment_id)
    # Given only a database, MLflow would put the artifacts in `mlruns` under the working directory.
    location = f"{connection.artifact_root}/{uuid.uuid4().hex[:8]}" if connection.is_database else None
    try:
        return str(
            connection.client.create_experiment(name, location, {"mlflow.experimentKind": "custom_model_development"})
        )
    except MlflowException:
        if (experiment := find_experiment(connection, name)) is None:  # Else another sweep has just created it.
            raise
        return str(experiment.experiment_id)


def every_experiment(connection: Connection) -> dict[str, str]:
    """Names by id."""
    return {found.experiment_id: found.name for found in _every_page(connection.client.search_experiments)}


def all_runs(connection: Connection, ids: Sequence[str], condition: str, most: int = 0, **options: Any) -> list[Any]:
    """Of the experiments with these ids: the `most` that began last, or else all."""
    if not ids:
        return []
    search = partial(connection.client.search_runs, list(ids), condition, **options)
    runs = search(max_results=most) if most else _every_page(search)
    # Pages are offsets from the newest run, so a run that a colleague logs meanwhile repeats another.
    return list({run.info.run_id: run for run in runs}.values())


def _every_page(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        yield from (page := search(page_token=page.token))


def default_experiment(connection: Connection) -> str | None:
    """The one that MLflow's variables name, which ranks below flags and configs."""
    name, number = (os.environ.get(f"MLFLOW_EXPERIMENT_{part}") or None for part in ("NAME", "ID"))
    if number is None:
        return name
    fluent = sys.modules.get("mlflow.tracking.fluent")
    is_active = fluent is not None and fluent._active_experiment_id == number  # `mlflow.set_experiment` exports it.
    callers_uri = sys.modules["mlflow"].get_tracking_uri() if is_active else os.environ.get("MLFLOW_TRACKING_URI")
    is_ours = not callers_uri or Connection(connection.root, callers_uri).address == connection.address
    # An id means nothing in another MLflow.
    return _name_of(connection, number) if is_ours and (is_active or name is None) else name


def _name_of(connection: Connection, number: str) -> str | None:
    try:
        with connection.calling():
            if connection.may_hold_runs and (name := every_experiment(connection).get(number)):
                return name
    except TrackingError as error:
        raise type(error)(
            f"{error} Only it knows which experiment MLFLOW_EXPERIMENT_ID={number} is; give --experiment NAME."
        ) from None
    unknown = f"MLFLOW_EXPERIMENT_ID is {number}, but {connection.place} has no such experiment"
    if connection.was_named:
        raise ConfigError(f"{unknown}. Unset it, or give --experiment NAME.")
    logger.warning("%s, so it is not used.", unknown)  # As in a process started by a script with an MLflow of its own.
    return None
