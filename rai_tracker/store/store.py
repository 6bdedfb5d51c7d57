"""The store's own database. A record is written in one transaction, so a kill leaves it whole or absent."""

import io
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, cast
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from pydantic_core import from_json

from rai_tracker.errors import StoreError
from rai_tracker.store.runs import FORMAT_VERSION, Head, Run, Setup, Sweep, Trial
from rai_tracker.store.upgrades import Fields, is_old, read_head, read_run, read_setup

_BULKY = {"description", "setup", "outcome"}
_SCHEMA = """
CREATE TABLE IF NOT EXISTS runs (
    key TEXT PRIMARY KEY, family TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, number INTEGER,
    experiment TEXT NOT NULL, time REAL NOT NULL, revision INTEGER NOT NULL, head TEXT NOT NULL,
    UNIQUE (family, number));
CREATE UNIQUE INDEX IF NOT EXISTS sweep_names ON runs (name) WHERE kind = 'sweep';
CREATE INDEX IF NOT EXISTS revisions ON runs (family, key, revision);
CREATE TABLE IF NOT EXISTS bodies (key TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS labels (key TEXT PRIMARY KEY, labels BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS models (key TEXT, file TEXT, content BLOB NOT NULL, PRIMARY KEY (key, file));
CREATE TABLE IF NOT EXISTS origins (key TEXT PRIMARY KEY, destination TEXT NOT NULL, file TEXT);
CREATE TABLE IF NOT EXISTS publications (
    key TEXT, destination TEXT, run_id TEXT NOT NULL, revision INTEGER NOT NULL, PRIMARY KEY (key, destination));
"""
_RUN_ID = "(SELECT run_id FROM publications p WHERE p.key = runs.key ORDER BY destination = ? DESC LIMIT 1)"
_HEADS = f"SELECT head, {_RUN_ID} FROM runs WHERE {{}} ORDER BY number, time"
_TRIAL_IDS = f"SELECT number, {_RUN_ID} FROM runs WHERE family = ? AND kind = 'trial'"
_TRIALS = "family = ? AND kind = 'trial'"


class Store:
    """A family is a sweep with its trials, or one evaluation."""

    def __init__(self, root: Path, destination: str = "") -> None:
        """Runs are read with their MLflow id at `destination`, where they have one."""
        self.root = root
        self._destination = destination
        self._file = root / "records.db"

    def exists(self) -> bool:
        """Whether the store was ever created. One from a newer version is refused."""
        if not self._file.is_file():
            return False
        [(version,)] = self.query("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"The store {self.root} has format {version}, but this rai_tracker reads up to format "
                f"{FORMAT_VERSION}. Upgrade rai_tracker, or choose another --store."
            )
        return version > 0

    def create(self) -> None:
        if self.exists():
            return
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            if not any(self.root.iterdir()):  # Other files there are the user's to commit.
                (self.root / ".gitignore").write_text("# People's labels are in here.\n*\n")
        except OSError as error:
            raise StoreError(f"The store {self.root} cannot be created: {error.strerror}.") from None
        with self.transaction() as database:
            database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file, timeout=60)) as database, database:
                yield database
        except sqlite3.Error as error:
            no_room = error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN"))
            advice = " If the disk is full, free some space; all that was recorded is kept." if no_room else ""
            raise StoreError(f"{self._file} cannot be used: {error}.{advice}") from None

    def query(self, sql: str, *arguments: Any) -> list[Any]:
        with self.transaction() as database:
            return database.execute(sql, arguments).fetchall()

    def save(
        self,
        run: Run,
        *,
        labels: np.ndarray | None = None,
        model: Mapping[str, bytes] | None = None,
        file: Path | None = None,
        positions: np.ndarray | None = None,
    ) -> None:
        """Add the run, or replace it with its next revision. `file` is where its table lies."""
        place = file and (os.path.relpath(file, self.root) if file.drive == self.root.drive else str(file))
        number, body = (run.number, {"description"}) if isinstance(run, Trial) else (None, _BULKY)
        row = (run.key, run.family, run.kind, run.name, number, run.experiment, run.time.timestamp())
        with self.transaction() as database:
            database.execute(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, 1, ?) ON CONFLICT (key) DO UPDATE SET "
                "revision = revision + 1, time = excluded.time, head = excluded.head",
                (*row, run.model_dump_json(exclude=_BULKY)),
            )
            database.execute("REPLACE INTO bodies VALUES (?, ?)", (run.key, run.model_dump_json(include=body)))
            if run.kind != "trial":  # Of a stored run, only a sweep that goes on is meant for today's MLflow.
                database.execute(
                    "INSERT INTO origins VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET "
                    "destination = excluded.destination, file = coalesce(excluded.file, file) WHERE ?",
                    (run.key, self._destination, place, run.state == "running"),
                )
            for key, array in ((run.key, labels), (f"{run.key} positions", positions)):
                if array is not None:
                    database.execute("REPLACE INTO labels VALUES (?, ?)", (key, _packed(array)))
            if model is not None:
                database.execute("DELETE FROM models WHERE key = ?", (run.key,))
                database.executemany("INSERT INTO models VALUES (?, ?, ?)", [(run.key, *f) for f in model.items()])

    def mark_interrupted(self, key: str) -> None:
        """For a sweep whose coordinator has gone, or is going."""
        self.query(
            "UPDATE runs SET head = json_set(head, '$.state', 'interrupted'), revision = revision + 1 "
            "WHERE key = ? AND json_extract(head, '$.state') = 'running'",
            key,
        )

    def top_level(self, experiment: str | None = None) -> list[Head]:
        """The heads of sweeps and evaluations; None means those of every experiment."""
        return self._heads("kind != 'trial' AND coalesce(?, experiment) = experiment", experiment)

    def newest_within_limits(self, experiment: str, besides: str | None) -> Head | None:
        """The head of the experiment's last sweep with a winner, or evaluation that is not rejected."""
        newest = (
            "SELECT key FROM runs WHERE kind != 'trial' AND experiment = ? AND key IS NOT ? "
            "AND json_extract(head, '$.evaluation.status') = 'ok' ORDER BY time DESC LIMIT 1"
        )
        return next(iter(self._heads(f"key = ({newest})", experiment, besides)), None)

    def matching(self, name: str, id_start: str | None = None) -> list[Head]:
        """Sweeps and evaluations of this name, and any run whose MLflow id starts so."""
        return self._heads(
            "kind != 'trial' AND name = ? OR key IN (SELECT key FROM publications WHERE run_id LIKE ? || '%')",
            name,
            id_start,
        )

    def head(self, key: str | None) -> Head | None:
        return next(iter(self._heads("key = ?", key)), None)

    def trial(self, sweep_key: str, number: int | None) -> Head | None:
        return next(iter(self._heads("family = ? AND number = ?", sweep_key, number)), None)

    def trials(self, sweep_key: str) -> list[Trial]:
        """In order, and without their descriptions, so `load` one before it is saved again."""
        setup = self.setup(sweep_key)
        # An earlier release's trial is read whole, as its verdict is worked out from its description.
        return [
            cast(Trial, self.load(trial["key"], setup) if is_old(trial) else read_run(trial, setup))
            for trial in self._fields(_TRIALS, sweep_key)
        ]

    def sweep_named(self, name: str | None) -> Sweep | None:
        heads = self._heads("kind = 'sweep' AND name = ?", name) if self.exists() else []
        return self.load_sweep(heads[0].key) if heads else None

    def run_keys(self) -> set[str]:
        return {key for (key,) in self.query("SELECT key FROM runs")}

    def last_experiment(self) -> str | None:
        return next((name for (name,) in self.query("SELECT experiment FROM runs ORDER BY time DESC LIMIT 1")), None)

    def _heads(self, condition: str, *arguments: Any) -> list[Head]:
        return list(map(read_head, self._fields(condition, *arguments)))

    def _fields(self, condition: str, *arguments: Any) -> list[Fields]:
        rows = self.query(_HEADS.format(condition), self._destination, *arguments)
        return [_identified(from_json(head), run_id) for head, run_id in rows]

    def load(self, key: str, sweeps_setup: Setup | None = None) -> Run:
        """Giving `sweeps_setup` saves reading it again for each of a sweep's trials."""
        [head] = self._fields("key = ?", key)
        [(body,)] = self.query("SELECT body FROM bodies WHERE key = ?", key)
        setup = (sweeps_setup or self.setup(head["sweep_key"])) if head["kind"] == "trial" else None
        run = read_run(head | from_json(body), setup)
        if isinstance(run, Sweep):
            ids = dict(self.query(_TRIAL_IDS, self._destination, key))
            for evaluation in run.evaluations():
                evaluation.run_id = ids.get(evaluation.number)
        return run

    def load_sweep(self, key: str) -> Sweep:
        return cast(Sweep, self.load(key))

    def load_trial(self, key: str, sweeps_setup: Setup | None = None) -> Trial:
        return cast(Trial, self.load(key, sweeps_setup))

    def setup(self, key: str) -> Setup:
        [(setup,)] = self.query("SELECT json_extract(body, '$.setup') FROM bodies WHERE key = ?", key)
        return read_setup(from_json(setup))

    def positions(self, key: str) -> np.ndarray | None:
        """For each row of a sweep's or an evaluation's table, which label is its own. None where each row has one."""
        return self.labels(f"{key} positions")

    def labels(self, key: str) -> np.ndarray | None:
        rows = self.query("SELECT labels FROM labels WHERE key = ?", key)
        return np.load(io.BytesIO(rows[0][0]))["labels"].astype(np.int32) if rows else None

    def model(self, key: str) -> dict[str, bytes]:
        return dict(self.query("SELECT file, content FROM models WHERE key = ?", key))

    def file(self, key: str) -> Path | None:
        """Where the family's table lay. It is kept relative to the store, so the two can move together."""
        rows = self.query("SELECT file FROM origins WHERE key = ? AND file IS NOT NULL", key)
        return self.root / rows[0][0] if rows else None


def _identified(head: Fields, run_id: str | None) -> Fields:
    for part in filter(None, (head, head["evaluation"])):
        part["run_id"] = run_id
    return head


def _packed(labels: np.ndarray) -> bytes:
    """As `np.savez_compressed` would, whose higher level takes fifteen times as long to save a tenth."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=1) as archive, archive.open("labels.npy", "w") as file:
        np.save(file, labels.astype(np.min_scalar_type(-int(labels.max()) - 2)))
    return buffer.getvalue()
