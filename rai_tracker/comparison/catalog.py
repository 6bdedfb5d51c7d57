"""Looking runs up, in the local store first and then in a shared MLflow."""

import logging
import re
import shlex
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar, cast

import numpy as np

from rai_tracker.errors import ConfigError, RunError, TrackingError
from rai_tracker.store.databases import sqlite_url
from rai_tracker.store.runs import Head, Run, Sweep, Trial
from rai_tracker.store.store import Store

logger = logging.getLogger(__name__)
T = TypeVar("T")


class RemoteSource(Protocol):
    def last_experiment(self) -> str | None: ...
    def top_level(self, experiment: str | None) -> list[Head]: ...
    def newest_within_limits(self, experiment: str) -> list[Head]: ...
    def matching(self, text: str) -> list[Head]: ...
    def trial(self, sweep: Head, number: int) -> Head | None: ...
    def sweep_of(self, trial: Head) -> Head | None: ...
    def load(self, head: Head) -> Run: ...
    def detailed(self, heads: Sequence[Head]) -> list[Head]: ...
    def model(self, run: Head) -> dict[str, bytes]: ...


class Catalog:
    """Lookups give heads, which `load` completes. One that needs a shared MLflow fails when that does."""

    def __init__(
        self, store: Store, remote: RemoteSource | None, place: str, default_experiment: Callable[[], str | None]
    ) -> None:
        self.store = store if store.exists() else None
        self._remote = remote
        self._default_experiment = default_experiment
        self._outage: TrackingError | ConfigError | None = None
        self._top_level: dict[str | None, list[Head]] = {}  # So `latest` and `previous` see the same moment.
        self.place = place
        """Where it looks, for messages."""

    def last_experiment(self) -> str | None:
        """The one meant where none is given."""
        return (
            self._default_experiment()
            or (self.store and self.store.last_experiment())
            or self._ask_remote(lambda remote: remote.last_experiment())
        )

    def top_level(self, experiment: str | None) -> list[Head]:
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
        return self.load(newest) if newest else None

    def matching(self, text: str, is_meant: Callable[[Head], bool] = lambda run: True) -> list[Head]:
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

    def trial(self, sweep: Sweep, number: int) -> Trial | None:
        if self.store and self.is_local(sweep):
            head = self.store.trial(sweep.key, number)
        else:
            head = self._ask_remote(lambda remote: remote.trial(sweep, number))
        return cast(Trial, self.load(head)) if head else None

    def sweep_of(self, trial: Head) -> Sweep | None:
        head = (self.store and self.store.head(trial.sweep_key)) or self._ask_remote(
            lambda remote: remote.sweep_of(trial)
        )
        return cast(Sweep, self.load(head)) if head else None

    def load(self, head: Head) -> Run:
        if self.store and self.is_local(head):
            return self.store.load(head.key)
        if self._remote is None:
            raise RunError(f"{head.name} is not in {self.place}.")
        return self._remote.load(head)

    def detailed(self, heads: Sequence[Head]) -> list[Head]:
        """The same runs with their whole evaluations."""
        if self._remote is None:
            return list(heads)
        local = self.store.run_keys() if self.store else set()
        fetched = {run.key: run for run in self._remote.detailed([head for head in heads if head.key not in local])}
        return [fetched.get(head.key, head) for head in heads]

    def labels(self, run: Head) -> np.ndarray | None:
        return self.store.labels(run.key) if self.store else None

    def model(self, run: Head) -> dict[str, bytes]:
        if self.store and self.is_local(run):
            return self.store.model(run.key)
        return self._remote.model(run) if self._remote else {}

    def is_local(self, run: Head) -> bool:
        return bool(self.store and self.store.head(run.key))

    def _with_remote(self, local: list[Head], lookup: Callable[[RemoteSource], list[Head]]) -> list[Head]:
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
