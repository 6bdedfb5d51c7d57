"""Running tasks on local worker processes."""

import contextlib
import io
import logging
import pkgutil
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from importlib import import_module
from pathlib import Path
from pickle import HIGHEST_PROTOCOL, PickleBuffer
from types import ModuleType
from typing import Any, Protocol, TypeVar

import cloudpickle

from rai_tracker import algorithms, metrics
from rai_tracker.errors import ConfigError, cause_of
from rai_tracker.kernels.compiling import load_compiler
from rai_tracker.search.process import SPARES, Allowance, PackedJob, TaskFailed, WorkerProcess
from rai_tracker.search.resources import usable_cores
from rai_tracker.search.shared_arrays import SharedArrays, shared, unpickler

logger = logging.getLogger(__name__)
T = TypeVar("T")


class Pool(Protocol):
    workers: int
    dataset: Any
    """The job's, in memory that is shared with the workers; None where they have copies."""

    def submit(self, task: Callable[..., Any], *arguments: Any, timeout: float | None = None) -> Future[Any]:
        """Run `task(job, *arguments)`. The future gives its result, or raises TaskFailed."""

    def abandon(self) -> None:
        """Stop every task submitted so far."""

    def close(self) -> None: ...


def awaited(future: Future[T], what: str) -> T | None:
    """The result of a task that the sweep can do without."""
    try:
        return future.result()
    except TaskFailed as error:
        logger.warning("%s failed: %s", what, error)
        return None


def packed(job: Any, config_dir: str | Path | None) -> PackedJob:
    """Code from the user's config folder travels with it, as other machines lack that folder."""
    own_modules = [] if config_dir is None else _modules_in(Path(config_dir).expanduser().resolve())
    for module in own_modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        arrays, stream = list[PickleBuffer](), io.BytesIO()
        pickler = cloudpickle.Pickler(stream, HIGHEST_PROTOCOL, arrays.append)
        pickler.dump(job.dataset)  # First, so that it can be loaded without a user's classes.
        pickler.dump(job)
        return PackedJob(stream.getvalue(), arrays)
    except Exception as error:
        raise ConfigError(f"An estimator or metric cannot be sent to the workers: {cause_of(error)}") from None
    finally:
        for module in own_modules:
            cloudpickle.unregister_pickle_by_value(module)


def _modules_in(folder: Path) -> list[ModuleType]:
    names = {entry.stem for entry in folder.iterdir()} - {"rai_tracker"}
    named = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in names]
    return [module for module in named if Path(getattr(module, "__file__", None) or "").is_relative_to(folder)]


def import_for_trials() -> None:
    for package in (algorithms, metrics):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    load_compiler()


def spare_workers() -> contextlib.AbstractContextManager[None]:
    """A fork for each core."""
    return SPARES.filled(usable_cores())


class LocalPool:
    """One thread tends each worker, so a worker's death is only its own task's failure."""

    def __init__(self, packed_job: PackedJob, workers: int, allowance: Allowance) -> None:
        self.workers = workers
        SPARES.keep(workers)
        self._cleanup = contextlib.ExitStack()
        if workers > 1:
            packed_job = packed_job._replace(arrays=shared(packed_job.arrays, self._cleanup))
        self.dataset = unpickler(*packed_job).load() if isinstance(packed_job.arrays, SharedArrays) else None
        self._tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._abandoned = threading.Event()
        self._closed = threading.Event()
        self._threads = [
            threading.Thread(target=self._tend, args=(WorkerProcess(packed_job, allowance),), daemon=True)
            for _ in range(workers)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, task: Callable[..., Any], *arguments: Any, timeout: float | None = None) -> Future[Any]:
        future: Future[Any] = Future()
        self._tasks.put((future, task, arguments, timeout, self._abandoned.is_set))
        return future

    def abandon(self) -> None:
        self._abandoned.set()
        self._abandoned = threading.Event()

    def close(self) -> None:
        self._closed.set()
        self.abandon()
        for _ in self._threads:
            self._tasks.put(None)
        for thread in self._threads:
            thread.join()
        self._cleanup.close()

    def _tend(self, worker: WorkerProcess) -> None:
        with contextlib.suppress(Exception):  # Start early. If that fails, each task will say why.
            worker.start(self._closed.is_set)
        for future, task, arguments, timeout, abandoned in iter(self._tasks.get, None):
            if abandoned():
                future.cancel()
                continue
            try:
                future.set_result(worker.run(task, arguments, timeout, abandoned))
            except Exception as error:
                future.set_exception(error)
        worker.stop()
