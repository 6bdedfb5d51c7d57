"""The handle on one worker process.

The standard pools do not fit: one killed worker fails every pending task, spawning imports a caller's unguarded
script again, and a Dask worker may not start them at all.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import psutil

from rai_tracker.forks import ONE_THREAD, Fork, Reserve
from rai_tracker.search.shared_arrays import Arrays
from rai_tracker.search.worker import serve

Process = subprocess.Popen[bytes] | Fork
SPARES = Reserve(serve)
"""Workers that are forked from the command before it knows their job. Any others start afresh."""
_WATCH_SECONDS = 0.1


class TaskFailed(Exception):
    """A task raised, crashed, or ran out of time or memory. Other tasks are unharmed."""


@dataclass(frozen=True, kw_only=True)
class Allowance:
    threads: int = 1
    memory_bytes: int | None = None


class PackedJob(NamedTuple):
    """A pickled job whose large arrays are not copied into the pickle."""

    pickled: bytes
    arrays: Arrays


class WorkerProcess:
    """Starts on first use, and again after each death."""

    def __init__(self, packed_job: PackedJob, allowance: Allowance) -> None:
        self._packed_job = packed_job
        self._allowance = allowance
        self._process: Process | None = None
        self._compiling = 0
        self._verdict: str | None = None

    def start(self, abandoned: Callable[[], bool]) -> None:
        if self._process is not None and self._process.poll() is None:
            return
        self.stop()
        path = list(map(str, sys.path))
        own = {"NUMBA_NUM_THREADS": str(self._allowance.threads), "PYTHONPATH": os.pathsep.join(path)}
        variables = os.environ | ONE_THREAD | own
        self._process = SPARES.take() or subprocess.Popen(
            [sys.executable, "-P", "-m", "rai_tracker.search.worker", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables,
            start_new_session=True,  # Ctrl-C is for the coordinator to handle.
        )
        try:
            self._exchange((variables, path, *self._packed_job), None, abandoned)
        except TaskFailed:
            self.stop()
            raise

    def run(
        self, task: Callable[..., Any], arguments: tuple, timeout: float | None, abandoned: Callable[[], bool]
    ) -> Any:
        self.start(abandoned)
        return self._exchange((task, arguments), timeout, abandoned)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            assert process.stdin is not None and process.stdout is not None
            _kill(process)
            with contextlib.suppress(OSError), process.stdout, process.stdin:
                process.wait()

    def _exchange(self, request: tuple, timeout: float | None, abandoned: Callable[[], bool]) -> Any:
        process, done = self._process, threading.Event()
        assert process is not None and process.stdin is not None and process.stdout is not None
        self._compiling, self._verdict = 0, None
        watcher = threading.Thread(target=self._watch, args=(process, done, timeout, abandoned), daemon=True)
        watcher.start()
        try:
            with contextlib.suppress(BrokenPipeError):  # The reply, or its absence, tells what went wrong.
                pickle.dump(request, process.stdin, pickle.HIGHEST_PROTOCOL)
                process.stdin.flush()
            while (reply := pickle.load(process.stdout))[0] == "compiling":
                self._compiling += 1 if reply[1] else -1
        except (EOFError, OSError, pickle.UnpicklingError):
            reply = ("error", self._verdict or _death(process))
            self._verdict = reply[1]
        finally:
            done.set()
            watcher.join()
        if self._verdict is not None:
            self.stop()
        if reply[0] == "error":
            raise TaskFailed(reply[1])
        return reply[1]

    def _watch(
        self,
        process: Process,
        done: threading.Event,
        timeout: float | None,
        abandoned: Callable[[], bool],
    ) -> None:
        spent, last, limit = 0.0, time.monotonic(), self._allowance.memory_bytes
        while self._verdict is None and not done.wait(_WATCH_SECONDS):
            now = time.monotonic()
            spent, last = spent + (0 if self._compiling else now - last), now
            if abandoned():
                self._verdict = "stopped with the sweep"
            elif timeout is not None and spent > timeout:
                self._verdict = f"timed out after {timeout:g} s (--trial-timeout)"
            elif limit is not None and _resident_bytes(process) > limit:
                self._verdict = f"ran out of memory: over its worker's {limit / 1e9:.2g} GB (execution.memory_gb)"
        if self._verdict is not None:
            _kill(process)


def _resident_bytes(process: Process) -> int:
    try:
        return int(psutil.Process(process.pid).memory_info().rss)
    except psutil.Error:
        return 0


def _kill(process: Process) -> None:
    """With whatever the estimator started."""
    if process.poll() is None and hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def _death(process: Process) -> str:
    status = process.wait()
    if status >= 0:
        return f"the worker crashed with exit status {status}"
    hint = ", perhaps for lack of memory" if status == -9 else ""
    return f"the worker crashed ({signal.strsignal(-status)}{hint})"
