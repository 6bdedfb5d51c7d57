"""MLflow's settings belong to the whole process. These change them for a while, and then restore the caller's."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext

_TAKEN_OVER_ON_IMPORT = ("sqlalchemy.engine", "alembic", "huey")


@contextmanager
def variables(values: Mapping[str, str | None]) -> Iterator[None]:
    """None unsets one."""
    before = {name: os.environ.get(name) for name, value in values.items() if os.environ.get(name) != value}
    _assign({name: values[name] for name in before})
    try:
        yield
    finally:
        _assign(before)


def _assign(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def no_autologging() -> AbstractContextManager[None]:
    """Or each of our inner fits would become a run of the caller's."""
    autologging = sys.modules.get("mlflow.utils.autologging_utils")
    # MLflow's switch does not nest: it always ends with autologging on.
    if autologging is None or autologging._AUTOLOGGING_GLOBALLY_DISABLED:
        return nullcontext()
    return autologging.disable_autologging()


@contextmanager
def loggers_kept() -> Iterator[None]:
    """Importing MLflow replaces the handlers of other libraries' loggers."""
    loggers = [] if "mlflow" in sys.modules else map(logging.getLogger, _TAKEN_OVER_ON_IMPORT)
    before = [(logger, logger.level, list(logger.handlers), logger.propagate) for logger in loggers]
    try:
        yield
    finally:
        for logger, level, handlers, propagate in before:
            logger.setLevel(level)
            logger.handlers, logger.propagate = handlers, propagate


@contextmanager
def quiet_migrations() -> Iterator[None]:
    """Creating a database logs every migration."""
    loggers = {(logger := logging.getLogger(name)): logger.level for name in ("mlflow.store.db.utils", "alembic")}
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
