"""Creating and upgrading the store's MLflow and Optuna databases so that no kill can leave a broken one."""

import logging
import shutil
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from rai_tracker.errors import StoreError, cause_of
from rai_tracker.store.locks import lock

logger = logging.getLogger(__name__)
SQL_SCHEMES = ("sqlite", "postgresql", "mysql", "mssql")


def sqlite_url(file: Path) -> str:
    return "sqlite:///" + file.as_posix().replace("%", "%25").replace("?", "%3F")


def ensure_database(file: Path, library: str, revisions: Sequence[str], migrate: Callable[[str], None]) -> None:
    """`revisions` are the schemas that the library knows, newest first; `migrate` takes a URL to the newest.

    The work is done on a draft that is then renamed: both libraries leave a file that never opens again when
    they are stopped halfway.
    """
    with lock(file.parent, "database", file.name):
        found = _revision(file) if file.exists() else None
        if found == revisions[0]:
            return
        if found is not None and found not in revisions:
            raise StoreError(f"{file} was written by a newer {library} (schema {found}). Upgrade {library} to open it.")
        draft = file.with_suffix(".draft")
        for leftover in file.parent.glob(f"{draft.name}*"):
            leftover.unlink()
        try:
            if found is not None:
                backup = file.with_name(f"{file.name}.{found}.backup")
                with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(draft)) as copy:
                    source.backup(copy)
                shutil.copyfile(draft, backup)
                logger.warning(
                    "Upgrading %s for the installed %s; the old one is kept as %s.", file, library, backup.name
                )
            migrate(sqlite_url(draft))
        except Exception as error:
            raise StoreError(f"{file} cannot be set up: {cause_of(error)}") from None
        file.with_name(f"{file.name}-journal").unlink(missing_ok=True)  # It would be played into the new file.
        draft.replace(file)


def _revision(file: Path) -> str:
    try:
        with closing(sqlite3.connect(file, timeout=60)) as database:
            [(revision,)] = database.execute("SELECT version_num FROM alembic_version")
    except (sqlite3.Error, ValueError) as error:
        raise StoreError(
            f"{file} cannot be read ({error}). If it is damaged, move it away: `rai-tracker sync` rebuilds mlflow.db "
            "from the records, and continuing a sweep rebuilds its part of optuna.db."
        ) from None
    return str(revision)
