"""The experiment that MLflow's variables name, which ranks below flags and configs."""

import logging
import os
import sys

from rai_tracker.errors import ConfigError, TrackingError
from rai_tracker.tracking.connection import Connection

logger = logging.getLogger(__name__)


def default_experiment(connection: Connection) -> str | None:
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
    from mlflow.exceptions import MlflowException

    try:
        with connection.calling():
            try:
                if connection.may_hold_runs:
                    return str(connection.client.get_experiment(number).name)
            except MlflowException as error:
                if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                    raise
    except TrackingError as error:
        raise type(error)(
            f"{error} Only it knows which experiment MLFLOW_EXPERIMENT_ID={number} is; give --experiment NAME."
        ) from None
    unknown = f"MLFLOW_EXPERIMENT_ID is {number}, but {connection.place} has no such experiment"
    if connection.was_named:
        raise ConfigError(f"{unknown}. Unset it, or give --experiment NAME.")
    logger.warning("%s, so it is not used.", unknown)  # As in a process started by a script with an MLflow of its own.
    return None
