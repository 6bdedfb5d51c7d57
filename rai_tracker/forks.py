"""Copies of the command's process, which share its imports and so save seconds and hundreds of megabytes.

A fork is safe only before a process has threads, locks or anyone else's code. So only the command line forks, before
it reads a config or a table, and whatever a fork does can also be done without one.
"""

import contextlib
import ctypes
import gc
import multiprocessing
import os
import signal
import socket
import sys
import warnings
from collections.abc import Callable, Iterator
from io import BufferedReader
from typing import BinaryIO

Serve = Callable[[BufferedReader, BinaryIO], None]
"""Reads requests from the first stream, and writes replies to the second."""
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
"""For the command and its workers. When a core is busy, these libraries' threads mostly wait for each other."""
_PR_SET_PDEATHSIG = 1


class Fork:
    """As much of a `subprocess.Popen` as its users need."""

    def __init__(self, serve: Serve) -> None:
        ours, theirs = socket.socketpair()
        self._process = multiprocessing.get_context("fork").Process(target=_live, args=(serve, theirs, os.getpid()))
        # The warning is of the threads of BLAS and Arrow, which expect forks.
        with ours, theirs, warnings.catch_warnings(action="ignore"):
            self._process.start()
            self.stdin, self.stdout = ours.makefile("wb"), ours.makefile("rb")
        self.pid, self.kill = self._process.pid or 0, self._process.kill

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self) -> int:
        self._process.join()
        return self._process.exitcode or 0


class Reserve:
    """Forks that wait for work."""

    def __init__(self, serve: Serve) -> None:
        self._serve = serve
        self.waiting: list[Fork] = []

    @contextlib.contextmanager
    def filled(self, count: int) -> Iterator[None]:
        gc.freeze()  # A scan would copy every page that it touches.
        with contextlib.suppress(OSError):  # Past a limit on processes or files, fewer will do.
            self.waiting.extend(Fork(self._serve) for _ in range(count))
        try:
            yield
        finally:
            self.keep(0)

    def take(self) -> Fork | None:
        with contextlib.suppress(IndexError):
            return self.waiting.pop()
        return None

    def keep(self, count: int) -> None:
        while len(self.waiting) > count and (fork := self.take()):
            fork.kill()
            with contextlib.suppress(OSError), fork.stdout, fork.stdin:
                fork.wait()


def can_fork() -> bool:
    """The system libraries of macOS do not survive one."""
    return sys.platform == "linux"


def die_with_parent() -> None:
    """On Linux. It works even while compiled code holds the interpreter's lock."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _live(serve: Serve, channel: socket.socket, parent: int) -> None:
    os.setsid()  # Ctrl-C is for the command to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    die_with_parent()
    os.dup2(2, 1)  # Standard output is the command's result.
    if os.getppid() == parent:
        serve(channel.makefile("rb"), channel.makefile("wb"))
