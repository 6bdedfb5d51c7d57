"""Publishing in the background, so that neither a slow MLflow nor a dead one holds up the work."""

import logging
import shlex
import threading

from rai_tracker.errors import ExperimentDeleted, RaiTrackerError, TrackingError, cause_of
from rai_tracker.store.store import Store
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.courier import Courier, Errands

logger = logging.getLogger(__name__)
_RETRY_SECONDS = 5


class Publisher:
    def __init__(self, store: Store, connection: Connection) -> None:
        self._store, self._connection = store, connection
        self._courier = Courier(Errands(store, connection))
        self._wake, self._closing = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None
        self._trouble: str | None = None

    def check(self, experiment: str, family: str | None = None) -> None:
        """Refuse what would make every run unpublishable. An outage is no such thing."""
        if not self._connection.may_hold_runs:
            return
        try:
            self._courier.run("check", experiment, family)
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
                self._courier.run("publish", family)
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
