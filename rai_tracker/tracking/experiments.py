"""Finding experiments, and all of the runs that match a filter."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mlflow.exceptions import MlflowException

from rai_tracker.errors import ExperimentDeleted, TrackingError
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.database import artifact_root


def find_experiment(connection: Connection, name: str) -> Any:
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
    if (experiment := find_experiment(connection, name)) is not None:
        return str(experiment.experiment_id)
    # Given only a database, MLflow would put the artifacts in `mlruns` under the working directory.
    location = f"{artifact_root(connection.root)}/{uuid.uuid4().hex[:8]}" if connection.is_database else None
    try:
        return str(
            connection.client.create_experiment(name, location, {"mlflow.experimentKind": "custom_model_development"})
        )
    except MlflowException:
        if (experiment := find_experiment(connection, name)) is None:  # Else another sweep has just created it.
            raise
        return str(experiment.experiment_id)


def all_runs(connection: Connection, experiment_ids: Sequence[str], condition: str, **options: Any) -> list[Any]:
    runs = every_page(
        lambda token: connection.client.search_runs(list(experiment_ids), condition, page_token=token, **options)
    )
    # Pages are offsets from the newest run, so a run that a colleague logs meanwhile repeats another.
    return list({run.info.run_id: run for run in runs}.values())


def every_page(search: Callable[[str | None], Any]) -> Iterator[Any]:
    page = search(None)
    yield from page
    while page.token:
        yield from (page := search(page.token))
