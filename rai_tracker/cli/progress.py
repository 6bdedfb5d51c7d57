"""A progress bar on a terminal, and a line now and then in a log."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from rai_tracker.api.request import Observer
from rai_tracker.evaluation.record import Evaluation
from rai_tracker.reporting.figures import score
from rai_tracker.store.runs import Setup

logger = logging.getLogger(__name__)
_LOG_SECONDS = 15
_USUAL_NOTES = ("Read as UTF-8 text.", "Columns are separated by ','.")


class TerminalObserver(Observer):
    def __init__(self) -> None:
        self.is_live = sys.stderr.isatty()
        columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        leader = TextColumn("{task.fields[leader]}", markup=False)
        self.bar = Progress(
            *columns, leader, console=Console(stderr=True, soft_wrap=True), transient=True, refresh_per_second=4
        )
        self._task = self.bar.add_task("Starting", total=None, leader="")
        self._last_logged = time.monotonic()
        self._leader = ""

    def leading(self, trial: Evaluation | None) -> None:
        if trial is not None:
            self._last_logged -= 0 if self._leader else _LOG_SECONDS  # The first one is news.
            self._leader = f"best so far: {trial.title}, RAI {score(trial.rai)}"

    def began(self, setup: Setup) -> None:
        for note in setup.notes:
            if note not in _USUAL_NOTES:
                logger.info("%s", note)

    def progressed(self, stage: str, done: int = 0, total: int | None = None) -> None:
        if total is None:
            self.bar.update(self._task, description=stage)
            return
        self.bar.update(self._task, description=stage, completed=done, total=total, leader=self._leader)
        if not self.is_live and (done == total or time.monotonic() - self._last_logged > _LOG_SECONDS):
            self._last_logged = time.monotonic()
            print("; ".join(filter(None, [f"{stage}: {done}/{total}", self._leader])), file=sys.stderr, flush=True)


@contextmanager
def watching() -> Iterator[Observer]:
    """Shows progress, and keeps whatever an estimator prints out of the result."""
    observer = TerminalObserver()
    with redirect_stdout(sys.stderr), observer.bar if observer.is_live else nullcontext():
        yield observer
