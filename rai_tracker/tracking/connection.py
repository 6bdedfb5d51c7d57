"""Reaching one MLflow: the store's own database, or a shared one."""

import copy
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from rai_tracker.errors import ConfigError, RaiTrackerError, TrackingError, Unreachable, cause_of, without_secrets
from rai_tracker.store.databases import SQL_SCHEMES, sqlite_url
from rai_tracker.store.ledger import OWN, Destination
from rai_tracker.tracking import process_state
from rai_tracker.tracking.calls import Guarded, Overdue, http_status

_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # MLflow would wait four minutes for a dead server, and its blind retries can create a run twice.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}
_FIXED = {
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # Standard output is the result's.
    # MLflow would credit our metrics to that model of the user's, and fail where it does not exist.
    "MLFLOW_ACTIVE_MODEL_ID": None,
    "_MLFLOW_ACTIVE_MODEL_ID": None,
}
_LOGIN = ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD")
_STATUS_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class Connection:
    """Making one contacts nothing and refuses nothing, so a call that logs nothing works whatever the URI."""

    def __init__(self, root: Path, uri: str | None) -> None:
        own_uri = sqlite_url(root / "mlflow.db")
        named = uri or os.environ.get("MLFLOW_TRACKING_URI")
        self.was_named = bool(named)
        uri = named or own_uri
        self.root, self.artifact_root = root, (root / "artifacts").as_uri()
        if uri.startswith("sqlite:///"):  # Absolute, as `sync` may be run from another directory.
            file, mark, query = uri.removeprefix("sqlite:///").partition("?")
            uri = sqlite_url(Path(unquote(file)).resolve()) + mark + query
        self.is_own = uri == own_uri
        self.is_databricks = uri.startswith("databricks")
        self.is_database = uri.startswith(SQL_SCHEMES)
        login, _, host = uri.partition("://")[2].rpartition("@") if not uri.startswith("sqlite") else ("", "", "")
        bare = f"{uri.partition('://')[0]}://{host}" if login else uri
        self.address = own_uri if self.is_own else without_secrets(bare).rstrip("/")
        """Safe to show."""
        self.is_server = urlsplit(bare).scheme in ("http", "https")
        # MLflow prints a URL's login in its errors, and leaves it out when it uploads artifacts.
        self.uri = own_uri if self.is_own else bare if self.is_server else uri
        self.has_login = bool(login)
        user, _, password = login.partition(":")
        self._login: dict[str, str | None] = {}
        if login and self.is_server:
            self._login = dict(zip(_LOGIN, (unquote(user), unquote(password)), strict=True))
        divided = self.is_database and os.environ.get("MLFLOW_ENABLE_WORKSPACES", "").lower() in ("true", "1")
        self._may_have_workspaces = self.is_server or (divided and not self.is_own)
        self.workspace = (self._may_have_workspaces and os.environ.get("MLFLOW_WORKSPACE", "").strip()) or None
        self._tracking_uri = self.uri

    @classmethod
    def to(cls, root: Path, destination: Destination) -> Self:
        """To where a run was meant to go, whatever the environment names today."""
        address, workspace = destination
        return cls(root, sqlite_url(root / "mlflow.db") if address == OWN else address).in_workspace(workspace)

    def unopened(self) -> Self:
        """Without its client, so that another process can take it."""
        other = copy.copy(self)
        vars(other).pop("client", None)
        return other

    def in_workspace(self, workspace: str | None) -> Self:
        other = copy.copy(self)
        other.workspace = workspace
        other._may_have_workspaces |= workspace is not None
        return other

    @property
    def destination(self) -> str:
        return OWN if self.is_own else str(Destination(self.address, self.workspace))

    @property
    def place(self) -> str:
        """For messages."""
        return f"{self.address} (workspace {self.workspace})" if self.workspace else self.address

    @property
    def registry(self) -> "Connection":
        """Where models are registered."""
        registry = Connection(self.root, os.environ.get("MLFLOW_REGISTRY_URI") or self.uri)
        if registry.address == self.address and not registry.has_login:
            return self
        registry._tracking_uri = self.uri
        registry._login = dict.fromkeys(self._login) | registry._login  # One URL's login is not for another host.
        return registry

    def assignments(self, *, with_registry: bool = False) -> str:
        """What points MLflow's own commands here, as a shell takes it."""
        registry = self.registry if with_registry else self
        values = {
            "MLFLOW_TRACKING_URI": self.address,
            "MLFLOW_REGISTRY_URI": None if registry is self else registry.address,
            "MLFLOW_WORKSPACE": self.workspace or registry.workspace,
        }
        return " ".join(f"{name}={shlex.quote(value)}" for name, value in values.items() if value)

    @contextmanager
    def environment(self) -> Iterator[None]:
        """MLflow takes these settings only from the environment. All use of it, and every fit, happens in here."""
        values = {name: os.environ.get(name, value) for name, value in _DEFAULTS.items()} | _FIXED | self._login
        if self._may_have_workspaces:
            values["MLFLOW_WORKSPACE"] = self.workspace
        if self.is_database:
            values["MLFLOW_ENABLE_WORKSPACES"] = "true" if self._may_have_workspaces else None
        # Importing MLflow replaces the handlers of other libraries' loggers.
        taken_over = () if "mlflow" in sys.modules else ("sqlalchemy.engine", "alembic", "huey")
        with process_state.variables(values), process_state.no_autologging(), process_state.loggers_kept(*taken_over):
            yield

    @property
    def is_remote(self) -> bool:
        return not self.uri.startswith("sqlite")

    @property
    def may_hold_runs(self) -> bool:
        return not self.is_own or (self.root / "mlflow.db").exists()

    def check_uri(self) -> None:
        if ("://" not in self.uri and not self.is_databricks) or self.uri.startswith("file:"):
            raise ConfigError(
                f"The {'tracking' if self._tracking_uri == self.uri else 'registry'} URI {self.address!r} names no "
                "server or database. Give one such as http://127.0.0.1:5000 or sqlite:///mlflow.db; for a folder, "
                "use --store."
            )

    @cached_property
    def client(self) -> Any:
        self.check_uri()
        from rai_tracker.tracking.database import open_client

        with self.calling(), process_state.loggers_kept("mlflow.store.db.utils", "alembic") as loggers:
            for logger in loggers:  # Creating a database logs every migration.
                logger.setLevel("ERROR")
            client = open_client(self.uri, self.root if self.is_own else None, self._tracking_uri)
            return Guarded(client, self.is_remote)

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Whatever goes wrong between here and MLflow becomes a TrackingError without secrets."""
        try:
            yield
        except RaiTrackerError:
            raise
        except Overdue as error:
            raise Unreachable(
                f"MLflow at {self.place} did not finish its reply in {error}. "
                "If it is only slow, raise MLFLOW_HTTP_REQUEST_TIMEOUT."
            ) from None
        except Exception as error:
            cause, status = cause_of(error), http_status(error)
            if status is not None and (status >= 500 or status in (408, 429)):
                answer = f"{status} {_STATUS_PHRASES.get(status, '')}".strip()
                raise TrackingError(f"MLflow at {self.place} answers {answer}.") from None
            if any(sign in cause for sign in ("Connection", "timed out", "timeout exception")):
                raise Unreachable(f"MLflow at {self.place} cannot be reached.") from None
            raise TrackingError(f"MLflow at {self.place} failed: {cause}") from None
