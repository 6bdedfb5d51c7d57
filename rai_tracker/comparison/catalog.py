"""Looking runs up, in the local store first and then in a shared MLflow."""

import logging
import re
import shlex
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import numpy as np

from rai_tracker.errors import ConfigError, TrackingError
from rai_tracker.store.databases import sqlite_url
from rai_tracker.store.runs import Run
from rai_tracker.store.store import Store

logger = logging.getLogger(__name__)
T = TypeVar("T")


class RemoteSource(Protocol):
    def last_experiment(self) -> str | None: ...
    def top_level(self, experiment: str | None) -> list[Run]: ...
    def newest_within_limits(self, experiment: str) -> list[Run]: ...
    def matching(self, text: str) -> list[Run]: ...
    def trial(self, sweep: Run, number: int) -> Run | None: ...
    def sweep_of(self, trial: Run) -> Run | None: ...
    def load(self, head: Run) -> Run: ...
    def detailed(self, heads: Sequence[Run]) -> list[Run]: ...
    def model(self, run: Run) -> dict[str, bytes]: ...


class Catalog:
    """Lookups give heads, which `load` completes. One that needs a shared MLflow fails when that does."""

    def __init__(
        self,
        store: Store,
        remote: RemoteSource | None,
        place: str,
        default_experiment: Callable[[], str | None] = lambda: None,
    ) -> None:
        self.store = store if store.exists() else None
        self._remote = remote
        self._default_experiment = default_experiment
        self._outage: TrackingError | ConfigError | None = None
        self._top_level: dict[str | None, list[Run]] = {}  # So `latest` and `previous` see the same moment.
        self.place = place
        """Where it looks, for messages."""

    def last_experiment(self) -> str | None:
        """The one meant where none is given."""
        return (
            self._default_experiment()
            or (self.store and self.store.last_experiment())
            or self._ask_remote(lambda remote: remote.last_experiment())
        )

    def top_level(self, experiment: str | None) -> list[Run]:
        """Sweeps and evaluations, oldest first; None means those of every experiment."""
        if experiment not in self._top_level:
            local = self.store.top_level(experiment) if self.store else []
            runs = self._with_remote(local, lambda remote: remote.top_level(experiment))
            self._top_level[experiment] = sorted(runs, key=lambda run: run.time)
        return self._top_level[experiment]

    def newest_within_limits(self, experiment: str, besides: str | None, *, ask_remote: bool) -> Run | None:
        """The whole record. `besides` is the key of a run that does not count."""
        local = self.store and self.store.newest_within_limits(experiment, besides)
        found = self._with_remote(
            [local] if local else [], lambda remote: remote.newest_within_limits(experiment) if ask_remote else []
        )
        newest = max((run for run in found if run.key != besides), key=lambda run: run.time, default=None)
        return newest and self.load(newest)

    def matching(self, text: str, is_meant: Callable[[Run], bool] = lambda run: True) -> list[Run]:
        """The runs with this name, or else with an id that starts so.

        The store's only such run is certain without MLflow if it `is_meant`, as no run there could outrank it.
        """
        id_start = text if re.fullmatch("[0-9a-f]{4,32}", text) else None
        local = self.store.matching(text, id_start) if self.store else []
        is_news = self._outage is None
        try:
            found = self._with_remote(local, lambda remote: remote.matching(text))
        except (TrackingError, ConfigError):
            found = [run for run in local if is_meant(run)]
            if len(found) != 1:
                raise
            if is_news:
                logger.warning("%s Using the store's own run %s.", self._outage, found[0].name)
        return [run for run in found if run.name == text] or found

    def trial(self, sweep: Run, number: int) -> Run | None:
        if self.store and self.is_local(sweep):
            return self.store.trial(sweep.key, number)
        return self._ask_remote(lambda remote: remote.trial(sweep, number))

    def sweep_of(self, trial: Run) -> Run | None:
        head = (self.store and self.store.head(trial.sweep_key)) or self._ask_remote(
            lambda remote: remote.sweep_of(trial)
        )
        return None if head is None else self.load(head)

    def load(self, head: Run) -> Run:
        if self.store is None or not self.is_local(head):
            assert self._remote is not None
            return self._remote.load(head)
        run = self.store.load(head.key)
        if run.kind == "trial" and run.evaluation is not None:
            run.setup = self.store.setup(str(run.sweep_key)).of_trial(run.evaluation)
        return run

    def detailed(self, heads: Sequence[Run]) -> list[Run]:
        """The same runs with their whole evaluations."""
        if self._remote is None:
            return list(heads)
        local = self.store.run_keys() if self.store else set()
        fetched = {run.key: run for run in self._remote.detailed([head for head in heads if head.key not in local])}
        return [fetched.get(head.key, head) for head in heads]

    def labels(self, run: Run) -> np.ndarray | None:
        return self.store.labels(run.key) if self.store else None

    def model(self, run: Run) -> dict[str, bytes]:
        if self.store and self.is_local(run):
            return self.store.model(run.key)
        return self._remote.model(run) if self._remote else {}

    def can_load(self, head: Run) -> bool:
        return self._remote is not None or self.is_local(head)

    def is_local(self, run: Run) -> bool:
        return bool(self.store and self.store.head(run.key))

    def _with_remote(self, local: list[Run], lookup: Callable[[RemoteSource], list[Run]]) -> list[Run]:
        return list({run.key: run for run in (*(self._ask_remote(lookup) or ()), *local)}.values())

    def _ask_remote(self, lookup: Callable[[RemoteSource], T]) -> T | None:
        if self._remote is None:
            return None
        if self._outage is None:  # Else the wait would be repeated for each lookup.
            try:
                return lookup(self._remote)
            except (TrackingError, ConfigError) as error:
                self._outage = error
        if self.store is None or isinstance(self._outage, ConfigError):
            raise self._outage
        raise type(self._outage)(
            f"{self._outage} It may hold runs that the store lacks, so without it only the store's own runs can be "
            f"used, each by its name. To look in the store alone, give: "
            f"--tracking-uri {shlex.quote(sqlite_url(self.store.root / 'mlflow.db'))}"
        )
