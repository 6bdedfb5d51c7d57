"""MLflow's settings belong to the whole process. These change them for a while, and then restore the caller's."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext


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
def loggers_kept(*names: str) -> Iterator[list[logging.Logger]]:
    loggers = [logging.getLogger(name) for name in names]
    before = [(logger.level, list(logger.handlers), logger.propagate) for logger in loggers]
    try:
        yield loggers
    finally:
        for logger, (level, handlers, propagate) in zip(loggers, before, strict=True):
            logger.setLevel(level)
            logger.handlers, logger.propagate = handlers, propagate
