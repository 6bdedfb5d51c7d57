"""A progress bar on a terminal, and a line now and then in a log."""

import logging
import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from rai_tracker.api.observer import Observer
from rai_tracker.store.runs import Setup

logger = logging.getLogger(__name__)
_LOG_SECONDS = 15


class TerminalObserver(Observer):
    def __init__(self) -> None:
        self._is_live = sys.stderr.isatty()
        columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        self._bar = Progress(
            *columns, console=Console(stderr=True, soft_wrap=True), transient=True, refresh_per_second=4
        )
        self._task = self._bar.add_task("Starting", total=None)
        self._last_logged = time.monotonic()

    def __enter__(self) -> Self:
        if self._is_live:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_live:
            self._bar.stop()

    def began(self, setup: Setup) -> None:
        for note in setup.notes:
            logger.info("%s", note)

    def progressed(self, stage: str, done: int = 0, total: int | None = None) -> None:
        if total is None:
            self._bar.update(self._task, description=stage)
            return
        self._bar.update(self._task, description=stage, completed=done, total=total)
        if not self._is_live and (done == total or time.monotonic() - self._last_logged > _LOG_SECONDS):
            self._last_logged = time.monotonic()
            print(f"{stage}: {done}/{total}", file=sys.stderr, flush=True)
