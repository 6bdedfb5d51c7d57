"""On one server a run has one workspace, whichever the shell names today."""

from rai_tracker.errors import RunError
from rai_tracker.store.ledger import known_destinations
from rai_tracker.store.store import Store
from rai_tracker.tracking.calls import Guarded
from rai_tracker.tracking.connection import Connection


def home_of(store: Store, connection: Connection, family: str) -> Connection:
    """The same MLflow, in the workspace that the family has there. One that is new to it takes the connection's."""
    for (address, workspace), run_id in known_destinations(store, family):
        if address == connection.address:
            home = connection.in_workspace(workspace)
            return _holder(home, run_id) if connection.is_server and run_id and not workspace else home
    return connection


def check_home(store: Store, connection: Connection, family: str) -> None:
    home = home_of(store, connection, family)
    if home.destination != connection.destination and (head := store.head(family)) is not None:
        workspace = home.workspace or "default"
        raise RunError(
            f"{head.name} belongs to the workspace {workspace!r} of {home.address}, and a run is never copied to "
            f"another. Run this with MLFLOW_WORKSPACE={workspace}"
        )


def _holder(default: Connection, run_id: str) -> Connection:
    """Version 1.0 did not record a run's workspace."""
    if _holds(default, run_id):
        return default
    others = map(default.in_workspace, _workspaces(default))
    return next((other for other in others if _holds(other, run_id)), default)


def _holds(connection: Connection, run_id: str) -> bool:
    from mlflow.exceptions import MlflowException

    with connection.environment(), connection.calling():
        try:
            connection.client.get_run(run_id)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return False
    return True


def _workspaces(connection: Connection) -> list[str]:
    from mlflow.utils import rest_utils
    from mlflow.utils.credentials import get_default_host_creds

    # The client's own call is missing from older MLflows, and asks the caller's server rather than this one.
    with connection.environment(), connection.calling():
        reply = Guarded(rest_utils, has_deadline=True).http_request(
            get_default_host_creds(connection.uri), "/api/3.0/mlflow/workspaces", "GET", raise_on_status=False
        )
        if reply.status_code == 404 or "FEATURE_DISABLED" in reply.text:
            return []
        reply.raise_for_status()
        return [workspace["name"] for workspace in reply.json().get("workspaces", ())]
