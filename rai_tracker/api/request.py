"""What a user asked for, whether on the command line or in Python. It loads its parts on first use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rai_tracker.config.options import as_keys
from rai_tracker.config.schema import Settings

if TYPE_CHECKING:
    from rai_tracker.comparison.catalog import Catalog
    from rai_tracker.evaluation.policy import Policy
    from rai_tracker.evaluation.record import Evaluation
    from rai_tracker.store.runs import Run, Setup, Sweep
    from rai_tracker.store.store import Store
    from rai_tracker.tracking.connection import Connection


@dataclass(frozen=True, kw_only=True, eq=False)
class Request:
    overrides: Sequence[str] = ()
    flags: Mapping[str, Any] = field(default_factory=dict)
    """By config key."""
    preset: str | Path | Mapping[str, Any] | None = None
    config_dir: str | Path | None = None
    data: Any = None
    """A DataFrame or an array, in place of `data.file`."""
    policy: Policy | None = None
    """The one whose lines are among the flags."""
    added_columns: Mapping[str, Any] = field(default_factory=dict)
    """Sensitive attributes that were given as values, and that the table lacks."""

    @classmethod
    def of(cls, options: Mapping[str, Any], overrides: Sequence[str] = (), data: Any = None) -> Request:
        """`options` are by keyword."""
        given = dict(options)
        preset, folder = given.pop("preset", None), given.pop("config_dir", None)
        return cls(overrides=overrides, flags=as_keys(given), preset=preset, config_dir=folder, data=data)

    @cached_property
    def settings(self) -> Settings:
        from rai_tracker.config.compose import compose

        return compose(self.overrides, self.flags, preset=self.preset, config_dir=self.config_dir)

    @cached_property
    def connection(self) -> Connection:
        from rai_tracker.tracking.connection import Connection

        return Connection(Path(self.settings.tracking.store).expanduser().resolve(), self.settings.tracking.uri)

    @cached_property
    def store(self) -> Store:
        from rai_tracker.store.store import Store

        return Store(self.connection.root, self.connection.destination)

    @cached_property
    def catalog(self) -> Catalog:
        """Use it within `connection.environment()`."""
        from rai_tracker.comparison.catalog import Catalog
        from rai_tracker.tracking.experiments import default_experiment

        connection = self.connection
        place, default = f"the store {connection.root}", partial(default_experiment, connection)
        if connection.is_own and (self.store.exists() or not connection.may_hold_runs):
            return Catalog(self.store, None, place, default)
        from rai_tracker.tracking.reader import MlflowSource

        place = place if connection.is_own else f"{place} or {connection.place}"
        return Catalog(self.store, MlflowSource(connection), place, default)

    def experiment_or(self, otherwise: str) -> str:
        """Where a new run is logged. Use it within `connection.environment()`."""
        from rai_tracker.tracking.experiments import default_experiment

        self.connection.check_uri()
        return self.settings.tracking.experiment or default_experiment(self.connection) or otherwise

    def run(self, reference: str) -> Run:
        from rai_tracker.comparison.references import resolve

        return resolve(self.catalog, reference, self.settings.tracking.experiment)

    def sweep_of(self, run: Run) -> Sweep | None:
        return self.catalog.sweep_of(run) if run.kind == "trial" else None

    def inputs_of(self, run: Run) -> list[Path]:
        """The files that no output about this run may replace."""
        table = self.store.file(run.family) if self.catalog.is_local(run) else None
        tables = [Path(file) for file in (table, self.settings.predict.training_file) if file is not None]
        return [*self.store.root.glob("*.db"), *tables]

    def sets(self, *sections: str) -> bool:
        """Whether an override or a flag reaches into one of these sections of the config."""
        return any(key.lstrip("+~").startswith(sections) for key in (*self.overrides, *self.flags))

    def with_flags(self, flags: Mapping[str, Any]) -> Request:
        return replace(self, flags={**self.flags, **flags})


class Observer:
    """What a long job tells whoever asked for it. The command line's subclass draws a progress bar."""

    def began(self, setup: Setup) -> None:
        pass

    def progressed(self, stage: str, done: int = 0, total: int | None = None) -> None:
        pass

    def leading(self, trial: Evaluation | None) -> None:
        """The model that would win if the sweep ended now."""
