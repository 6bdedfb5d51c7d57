"""Opening an MLflow database: our own is created, upgraded and relocated; a shared one is left alone."""

import os
import shlex
import shutil
import sqlite3
from contextlib import closing, suppress
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path

import mlflow
import sqlalchemy
from alembic.script import ScriptDirectory
from mlflow import MlflowClient
from mlflow.store.db import utils as schema

from rai_tracker.data.files.writing import atomic_output
from rai_tracker.errors import DataError, StoreError, without_secrets
from rai_tracker.store.databases import SQL_SCHEMES, ensure_database
from rai_tracker.store.locks import lock

_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def open_client(uri: str, own_root: Path | None, tracking_uri: str) -> MlflowClient:
    """`tracking_uri` is another than `uri` where that is a registry alone."""
    if own_root is None:
        if uri.startswith(SQL_SCHEMES):
            _refuse_other_schema(uri)
        return MlflowClient(tracking_uri, uri)
    file = own_root / "mlflow.db"
    ensure_database(file, "MLflow", _revisions(), _migrate)
    with lock(own_root, "database", file.name):
        relocate(file, (own_root / "artifacts").as_uri())
        # MLflow keeps its connections, which may be to a file that has since been replaced.
        MlflowClient(uri, uri)._tracking_client.store.engine.dispose()
        return MlflowClient(tracking_uri, uri)


@cache
def _revisions() -> list[str]:
    return [script.revision for script in ScriptDirectory.from_config(schema._get_alembic_config("")).walk_revisions()]


def _migrate(url: str) -> None:
    """MLflow builds a new database by every migration in turn. So the first is kept, where our compiled code is."""
    draft = Path(str(sqlalchemy.make_url(url).database))
    blank = Path(cache_from_source(__file__)).with_name(f"mlflow-{mlflow.__version__}.blank")
    is_new = not draft.exists()
    if is_new and os.access(blank, os.R_OK):
        shutil.copyfile(blank, draft)
        return
    _run_migrations(url)
    if is_new:
        with suppress(OSError, DataError):  # The installation may be read-only.
            blank.parent.mkdir(parents=True, exist_ok=True)
            with atomic_output(blank) as part, part.open("wb") as copy:
                copy.write(draft.read_bytes())
                copy.flush()
                os.fsync(copy.fileno())


def _run_migrations(url: str) -> None:
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.StaticPool)
    with engine.connect() as connection:
        # A draft need not survive a crash, and waiting for the disk is much of the time that this takes.
        connection.exec_driver_sql("PRAGMA synchronous = OFF")
    if sqlalchemy.inspect(engine).has_table("alembic_version"):
        schema._upgrade_db(engine)
    else:
        schema._initialize_tables(engine)
    engine.dispose()


def _refuse_other_schema(uri: str) -> None:
    """MLflow would upgrade, unasked, any database that lacks one of its tables."""
    timeout = {"connect_timeout": 5} if uri.startswith("postgresql") else {}
    with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool, connect_args=timeout).connect() as connection:
        if not sqlalchemy.inspect(connection).has_table("alembic_version"):
            return
        found = connection.scalar(sqlalchemy.text("SELECT version_num FROM alembic_version"))
    revisions = _revisions()
    if found != revisions[0]:
        fix = (
            f"Its owner can back it up and run `mlflow db upgrade {shlex.quote(without_secrets(uri))}`"
            if found in revisions
            else "It is a newer MLflow's, or another program's such as Optuna's"
        )
        raise StoreError(
            f"{without_secrets(uri)} has schema {found}, but the installed MLflow needs {revisions[0]}. "
            f"A shared database is never upgraded from here. {fix}."
        )


def relocate(file: Path, new_root: str) -> None:
    """MLflow stores absolute paths, and has no call to change them. Experiment 0 tells where the store last was."""
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        database.execute(
            "INSERT OR IGNORE INTO experiments (experiment_id, name, artifact_location, lifecycle_stage) "
            "VALUES (0, 'Default', ?, 'active')",
            (f"{new_root}/0",),
        )
        [(location,)] = database.execute("SELECT artifact_location FROM experiments WHERE experiment_id = 0")
        old_root = location.removesuffix("/0")
        # A database that a plain MLflow client created keeps its artifacts elsewhere, and they have not moved.
        if old_root != new_root and old_root.endswith("/artifacts"):
            for table, column in _LOCATIONS:
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": f"{old_root}/", "new": f"{new_root}/"},
                )
