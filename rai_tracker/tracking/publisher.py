"""Publishing in the background, so that neither a slow MLflow nor a dead one holds up the work.

The command line has a fork for it, which loads MLflow while the table is read. Otherwise a thread does the writing.
"""

import logging
import os
import pickle
import shlex
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from io import BufferedReader
from pathlib import Path
from select import select
from typing import Any, BinaryIO

from rai_tracker.errors import SECRET_VARIABLES, ExperimentDeleted, RaiTrackerError, TrackingError, cause_of
from rai_tracker.evaluation.checks.contract import all_checks
from rai_tracker.forks import Reserve
from rai_tracker.reporting.markup import load_templates
from rai_tracker.store.store import Store
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.experiments import check_experiment_name, find_experiment
from rai_tracker.tracking.workspaces import check_home

logger = logging.getLogger(__name__)
_RETRY_SECONDS = 5
_PRELOADED = ("rai_tracker.tracking.writer", "rai_tracker.tracking.database", "mlflow.store.tracking.sqlalchemy_store")


@dataclass(eq=False)
class _Tasks:
    """What a publisher asks of MLflow. Each may be repeated."""

    store: Store
    connection: Connection
    _writers: dict[str, Any] = field(default_factory=dict)

    def check(self, experiment: str, family: str | None) -> None:
        if family is not None:
            check_home(self.store, self.connection, family)
        with self.connection.calling():
            find_experiment(self.connection, experiment)

    def publish(self, family: str) -> None:
        from rai_tracker.tracking.writer import FamilyWriter  # Importing MLflow takes seconds.

        if family not in self._writers:
            self._writers[family] = FamilyWriter(self.store, self.connection, family)
        self._writers[family].publish()


class Publisher:
    """Use it within `connection.environment()`, and one at a time."""

    def __init__(self, store: Store, connection: Connection) -> None:
        self._store, self._connection = store, connection
        self._tasks, self._fork_has_tasks = _Tasks(store, connection), False
        self._wake, self._closing = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None
        self._trouble: str | None = None

    def check(self, experiment: str, family: str | None = None) -> None:
        """Refuse what would make every run unpublishable. An outage is no such thing."""
        check_experiment_name(self._connection, experiment)
        if not self._connection.may_hold_runs:
            return
        try:
            self._run("check", experiment, family)
        except ExperimentDeleted:
            raise
        except TrackingError as error:
            self._report(error)

    @property
    def is_answered(self) -> bool:
        return self._trouble is None

    def start(self, family: str) -> None:
        self._thread = threading.Thread(target=self._keep_publishing, args=(family,), daemon=True)
        self._thread.start()

    def poke(self) -> None:
        self._wake.set()

    def close(self) -> None:
        """Publish the rest, or say how to do so later."""
        if self._thread is None:
            return
        self._closing.set()
        self._wake.set()
        self._thread.join()
        if self._trouble is not None:
            logger.warning(
                "Some runs are not in MLflow yet, but all are in the local store. Publish them later with: "
                "rai-tracker sync --store %s%s",
                shlex.quote(str(self._store.root)),
                " (no login is stored, so repeat your --tracking-uri)" * self._connection.has_login,
            )

    def _keep_publishing(self, family: str) -> None:
        last = False
        while not last:
            self._wake.clear()
            last = self._closing.is_set()
            try:
                self._run("publish", family)
            except Exception as error:
                self._report(error)
                self._closing.wait(_RETRY_SECONDS)
            else:
                if self._trouble is not None:
                    logger.warning("MLflow is back, and has caught up.")
                self._trouble = None
                if not last:
                    self._wake.wait()

    def _report(self, error: Exception) -> None:
        trouble = str(error) if isinstance(error, RaiTrackerError) else cause_of(error)
        if self._trouble is None:
            logger.warning("%s Going on with the local records.", trouble)
        self._trouble = trouble

    def _run(self, task: str, *arguments: Any) -> None:
        for fork in _FORKS.waiting[:1]:
            state = (_Tasks(self._store, self._connection.unopened()), dict(os.environ), set(SECRET_VARIABLES))
            try:
                pickle.dump((None if self._fork_has_tasks else state, task, arguments), fork.stdin)
                fork.stdin.flush()
                self._fork_has_tasks, error = True, pickle.load(fork.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                _FORKS.keep(0)  # It has died.
            else:
                if error is not None:
                    raise error
                return
        getattr(self._tasks, task)(*arguments)


def publishing_fork() -> AbstractContextManager[None]:
    import_module("pandas")  # The command needs it too.
    return _FORKS.filled(1)


def _serve(requests: BufferedReader, replies: BinaryIO) -> None:
    with suppress(Exception), Connection(Path.cwd(), None).environment():  # A task would say what is wrong.
        for module in _PRELOADED:
            import_module(module)
    for_last_page: list[Callable[[], object]] = [all_checks, load_templates]
    while True:
        while for_last_page and not select([requests], [], [], 0)[0]:  # While the command has nothing to ask.
            for_last_page.pop(0)()
        if not requests.peek(1):
            return
        state, task, arguments = pickle.load(requests)
        if state is not None:
            tasks, variables, secrets = state
            os.environ.clear()
            os.environ.update(variables)
            SECRET_VARIABLES.update(secrets)
        failure = None
        try:
            getattr(tasks, task)(*arguments)
        except Exception as error:
            failure = error if isinstance(error, RaiTrackerError) else TrackingError(cause_of(error))
        pickle.dump(failure, replies)
        replies.flush()


_FORKS = Reserve(_serve)
