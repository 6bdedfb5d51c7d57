"""Looking runs up, in the local store first and then in a shared MLflow."""

import logging
import re
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import numpy as np

from rai_tracker.errors import TrackingError
from rai_tracker.store.runs import Run
from rai_tracker.store.store import Store

logger = logging.getLogger(__name__)
T = TypeVar("T")


class RemoteSource(Protocol):
    def last_experiment(self) -> str | None: ...
    def top_level(self, experiment: str | None) -> list[Run]: ...
    def matching(self, text: str) -> list[Run]: ...
    def trial(self, sweep: Run, number: int) -> Run | None: ...
    def sweep_of(self, trial: Run) -> Run | None: ...
    def load(self, head: Run) -> Run: ...
    def detailed(self, heads: Sequence[Run]) -> list[Run]: ...
    def model(self, run: Run) -> dict[str, bytes]: ...


class Catalog:
    """Lookups give heads, which `load` completes."""

    def __init__(self, store: Store, remote: RemoteSource | None, place: str) -> None:
        self.store = store if store.exists() else None
        self._remote = remote
        self._top_level: dict[str | None, list[Run]] = {}  # So `latest` and `previous` see the same moment.
        self.place = place
        """Where it looks, for messages."""

    def last_experiment(self) -> str | None:
        return (self.store and self.store.last_experiment()) or self._ask_remote(
            lambda remote: remote.last_experiment()
        )

    def top_level(self, experiment: str | None) -> list[Run]:
        """Sweeps and evaluations, oldest first; None means those of every experiment."""
        if experiment not in self._top_level:
            local = self.store.top_level(experiment) if self.store else []
            runs = self._with_remote(local, lambda remote: remote.top_level(experiment))
            self._top_level[experiment] = sorted(runs, key=lambda run: run.time)
        return self._top_level[experiment]

    def matching(self, text: str) -> list[Run]:
        """The runs with this name, or else with an id that starts so."""
        id_start = text if re.fullmatch("[0-9a-f]{4,32}", text) else None
        local = self.store.matching(text, id_start) if self.store else []
        found = self._with_remote(local, lambda remote: remote.matching(text))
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

    def is_local(self, run: Run) -> bool:
        return bool(self.store and self.store.head(run.key))

    def _with_remote(self, local: list[Run], lookup: Callable[[RemoteSource], list[Run]]) -> list[Run]:
        return list({run.key: run for run in (*(self._ask_remote(lookup) or ()), *local)}.values())

    def _ask_remote(self, lookup: Callable[[RemoteSource], T]) -> T | None:
        try:
            return None if self._remote is None else lookup(self._remote)
        except TrackingError as error:
            if self.store is None:
                raise
            logger.warning("%s Using the local store alone.", error)
            self._remote = None
            return None
