"""Reaching one MLflow: the store's own database, or a shared one."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from rai_tracker.errors import ConfigError, RaiTrackerError, TrackingError, Unreachable, cause_of, without_secrets
from rai_tracker.store.databases import SQL_SCHEMES, sqlite_url

OWN = "local"
"""The destination of the store's own database, which stays the same when the store moves."""

_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # MLflow would wait four minutes for a dead server, and its blind retries can create a run twice.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}
_ACTIVE_MODEL = "MLFLOW_ACTIVE_MODEL_ID"
"""MLflow would credit our metrics to that model of the user's, and fail where it does not exist."""


class Connection:
    def __init__(self, root: Path, uri: str | None) -> None:
        own_uri = sqlite_url(root / "mlflow.db")
        named = uri or os.environ.get("MLFLOW_TRACKING_URI")
        self.was_named = bool(named)
        uri = named or own_uri
        if ("://" not in uri and not uri.startswith("databricks")) or uri.startswith("file:"):
            raise ConfigError(
                f"The tracking URI {without_secrets(uri)!r} names no server or database. Give one such as "
                "http://127.0.0.1:5000 or sqlite:///mlflow.db; for a folder, use --store."
            )
        self.root = root
        if uri.startswith("sqlite:///"):  # Absolute, as `sync` may be run from another directory.
            file, mark, query = uri.removeprefix("sqlite:///").partition("?")
            uri = sqlite_url(Path(unquote(file)).resolve()) + mark + query
        self.is_own = uri == own_uri
        self.is_database = uri.startswith(SQL_SCHEMES)
        login, _, host = uri.partition("://")[2].rpartition("@") if not uri.startswith("sqlite") else ("", "", "")
        bare = f"{uri.partition('://')[0]}://{host}" if login else uri
        self.address = own_uri if self.is_own else without_secrets(bare).rstrip("/")
        """Safe to show."""
        self.destination = OWN if self.is_own else self.address
        self.is_server = urlsplit(bare).scheme in ("http", "https")
        # MLflow prints a URL's login in its errors, and leaves it out when it uploads artifacts.
        self.uri = own_uri if self.is_own else bare if self.is_server else uri
        self.has_login = bool(login)
        user, _, password = login.partition(":")
        self._login = (
            {"MLFLOW_TRACKING_USERNAME": unquote(user), "MLFLOW_TRACKING_PASSWORD": unquote(password)}
            if login and self.is_server
            else {}
        )

    @contextmanager
    def environment(self) -> Iterator[None]:
        """MLflow takes these settings only from the environment. All use of it happens in here."""
        added = {name: value for name, value in _DEFAULTS.items() if name not in os.environ} | self._login
        before = {name: os.environ.get(name) for name in (*added, _ACTIVE_MODEL)}
        os.environ.update(added)
        os.environ.pop(_ACTIVE_MODEL, None)
        try:
            yield
        finally:
            for name, value in before.items():
                if value is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = value

    @property
    def may_hold_runs(self) -> bool:
        return not self.is_own or (self.root / "mlflow.db").exists()

    @cached_property
    def client(self) -> Any:
        from rai_tracker.tracking.database import open_client

        with self.calling(), _quiet():
            return open_client(self.uri, self.root if self.is_own else None)

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Whatever goes wrong between here and MLflow becomes a TrackingError without secrets."""
        try:
            yield
        except RaiTrackerError:
            raise
        except Exception as error:
            cause = cause_of(error)
            if any(sign in cause for sign in ("Connection", "timed out", "timeout exception")):
                raise Unreachable(f"MLflow at {self.address} cannot be reached.") from None
            raise TrackingError(f"MLflow at {self.address} failed: {cause}") from None


@contextmanager
def _quiet() -> Iterator[None]:
    """Creating a database logs every migration."""
    loggers = {(logger := logging.getLogger(name)): logger.level for name in ("mlflow.store.db.utils", "alembic")}
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
