"""Running tasks on a Dask cluster."""

import logging
import math
import pickle
import queue
import threading
import warnings
import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from rai_tracker.errors import ConfigError, cause_of, without_secrets
from rai_tracker.search.process import Allowance, PackedJob, TaskFailed, WorkerProcess

logger = logging.getLogger(__name__)
_CONNECT_SECONDS = 10


class DaskPool:
    """Each task runs in a child of its Dask worker, as Dask itself cannot stop a task that hangs."""

    dataset = None

    def __init__(self, packed_job: PackedJob, address: str, workers: int | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ConfigError("--scheduler needs Dask. In the project's folder, run: pip install '.[dask]'") from None
        self._address = without_secrets(address)
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConfigError(f"No Dask scheduler answers at {self._address}: {cause_of(error)}") from None
        if not self._client.nthreads():
            logger.warning("Waiting for a worker to join. Start one with: dask worker %s", self._address)
            self._client.wait_for_workers(1)
        self.workers = workers or sum(self._client.nthreads().values())
        self._most_at_once = workers or math.inf  # Left open, workers that join later get trials too.
        self._running: set[Any] = set()
        self._waiting: deque[tuple[Future[Any], tuple]] = deque()
        self._dispatching = threading.RLock()
        with warnings.catch_warnings():
            # As part of a task the job stays with the scheduler, which can then replace a lost worker's copy.
            warnings.filterwarnings("ignore", "Sending large graph")
            self._shipment = self._client.submit(
                _Shipment, pickle.dumps(packed_job, pickle.HIGHEST_PROTOCOL), pure=False
            )

    def submit(self, task: Callable[..., Any], *arguments: Any, timeout: float | None = None) -> Future[Any]:
        future: Future[Any] = Future()
        # As bytes, or the scheduler and every Dask worker would import scikit-learn just to pass the task on.
        self._waiting.append((future, (pickle.dumps((task, arguments)), timeout)))
        self._dispatch()
        return future

    def abandon(self) -> None:
        self._waiting.clear()
        self._client.cancel(list(self._running))

    def close(self) -> None:
        self._client.close(timeout=_CONNECT_SECONDS)

    def _dispatch(self) -> None:
        with self._dispatching:
            while self._waiting and len(self._running) < self._most_at_once:
                future, arguments = self._waiting.popleft()
                try:
                    remote = self._client.submit(_run, self._shipment, *arguments, pure=False)
                except Exception as error:
                    future.set_exception(self._lost(error))
                else:
                    self._running.add(remote)
                    remote.add_done_callback(partial(self._settle, future=future))

    def _settle(self, remote: Any, future: Future[Any]) -> None:
        from distributed import KilledWorker

        try:
            future.set_result(pickle.loads(remote.result()))
        except (TaskFailed, KilledWorker) as error:
            future.set_exception(TaskFailed(str(error)))
        except BaseException as error:
            future.set_exception(self._lost(error))
        self._running.discard(remote)
        self._dispatch()

    def _lost(self, error: BaseException) -> ConfigError:
        return ConfigError(
            f"The Dask cluster at {self._address} stopped running the trials ({cause_of(error)}). Check that it is up "
            "and that its workers have the same rai_tracker; the finished trials are kept."
        )


class _Shipment:
    """The job on one Dask worker. Its processes end when Dask lets go of it, as it does when the client is gone."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.idle: queue.SimpleQueue[WorkerProcess] = queue.SimpleQueue()
        weakref.finalize(self, _stop_all, self.idle)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Shipment, (self.content,)


def _stop_all(idle: queue.SimpleQueue[WorkerProcess]) -> None:
    while not idle.empty():
        idle.get().stop()


def _run(shipment: _Shipment, call: bytes, timeout: float | None) -> Any:
    from distributed import get_worker

    dask_worker = get_worker()
    state = dask_worker.state.tasks[dask_worker.active_threads[threading.get_ident()]]
    try:
        worker = shipment.idle.get_nowait()
    except queue.Empty:
        memory = dask_worker.memory_manager.memory_limit  # Dask does not count its workers' children against it.
        allowance = Allowance(memory_bytes=memory // dask_worker.state.nthreads if memory else None)
        worker = WorkerProcess(pickle.loads(shipment.content), allowance)
    try:
        return worker.run(_run_pickled, (call,), timeout, lambda: state.state == "cancelled")
    finally:
        shipment.idle.put(worker)


def _run_pickled(job: object, call: bytes) -> bytes:
    task, arguments = pickle.loads(call)
    return pickle.dumps(task(job, *arguments), pickle.HIGHEST_PROTOCOL)
