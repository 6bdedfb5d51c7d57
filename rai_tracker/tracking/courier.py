"""A publisher's errands, run by a fork if the command has one.

The fork loads MLflow while the command reads its table, and then writes without holding up the coordinator.
"""

import os
import pickle
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from io import BufferedReader
from pathlib import Path
from typing import Any, BinaryIO

from rai_tracker.errors import RaiTrackerError, TrackingError, cause_of, keep_secret, secret_variables
from rai_tracker.forks import Reserve
from rai_tracker.store.store import Store
from rai_tracker.tracking.connection import Connection

_SHARED_WITH_THE_COMMAND = ("pandas", "scipy.sparse", "scipy.linalg", "sqlalchemy.orm", "alembic.script")
_NEEDED = ("rai_tracker.tracking.writer", "rai_tracker.tracking.pyfunc", "mlflow.store.tracking.sqlalchemy_store")


@dataclass(eq=False)
class Errands:
    """MLflow is imported on first use, as that takes seconds."""

    store: Store
    connection: Connection
    _writers: dict[str, Any] = field(default_factory=dict)

    def check(self, experiment: str, family: str | None) -> None:
        from rai_tracker.tracking.experiments import find_experiment
        from rai_tracker.tracking.workspaces import check_home

        if family is not None:
            check_home(self.store, self.connection, family)
        with self.connection.calling():
            find_experiment(self.connection, experiment)

    def publish(self, family: str) -> None:
        from rai_tracker.tracking.writer import FamilyWriter

        if family not in self._writers:
            self._writers[family] = FamilyWriter(self.store, self.connection, family)
        self._writers[family].publish()


class Courier:
    """Use it within `connection.environment()`, and one at a time."""

    def __init__(self, errands: Errands) -> None:
        self._errands, self._is_briefed = errands, False

    def run(self, errand: str, *arguments: Any) -> None:
        if _COURIERS.waiting:
            fork, fresh = _COURIERS.waiting[0], Errands(self._errands.store, self._errands.connection.unopened())
            briefing = None if self._is_briefed else (fresh, dict(os.environ), secret_variables())
            try:
                pickle.dump((briefing, errand, arguments), fork.stdin)
                fork.stdin.flush()
                self._is_briefed, error = True, pickle.load(fork.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                _COURIERS.keep(0)  # It has died. Any errand may be repeated.
            else:
                if error is not None:
                    raise error
                return
        getattr(self._errands, errand)(*arguments)


def courier() -> AbstractContextManager[None]:
    for module in _SHARED_WITH_THE_COMMAND:
        import_module(module)
    return _COURIERS.filled(1)


def _serve(requests: BufferedReader, replies: BinaryIO) -> None:
    with suppress(Exception), Connection(Path.cwd(), None).environment():  # An errand would say what is wrong.
        for module in _NEEDED:
            import_module(module)
    while requests.peek(1):
        briefing, errand, arguments = pickle.load(requests)
        if briefing is not None:
            errands, variables, secrets = briefing
            os.environ.clear()
            os.environ.update(variables)
            for name in secrets:
                keep_secret(name)
        failure = None
        try:
            getattr(errands, errand)(*arguments)
        except Exception as error:
            failure = error if isinstance(error, RaiTrackerError) else TrackingError(cause_of(error))
        pickle.dump(failure, replies)
        replies.flush()


_COURIERS = Reserve(_serve)
