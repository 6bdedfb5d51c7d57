"""Copies of the command's process, which share its imports and so save seconds and hundreds of megabytes.

A fork is safe only before a process has threads, locks or anyone else's code. So only the command line forks, before
it reads a config or a table, and whatever a fork does can also be done without one.
"""

import contextlib
import ctypes
import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from io import BufferedReader
from typing import BinaryIO, NoReturn, Self

Serve = Callable[[BufferedReader, BinaryIO], None]
"""Reads requests from the first stream, and writes replies to the second."""
_PR_SET_PDEATHSIG = 1


class Fork:
    """As much of a `subprocess.Popen` as its users need."""

    def __init__(self, serve: Serve) -> None:
        (requests, to_child), (from_child, replies), parent = os.pipe(), os.pipe(), os.getpid()
        with warnings.catch_warnings(action="ignore"):  # Of the threads of BLAS and Arrow, which expect forks.
            self.pid = os.fork()
        for end in (requests, replies) if self.pid else (to_child, from_child):
            os.close(end)
        if not self.pid:
            _live(serve, parent, requests, replies)
        self.stdin, self.stdout = os.fdopen(to_child, "wb"), os.fdopen(from_child, "rb")
        self.returncode: int | None = None

    def poll(self) -> int | None:
        return self._collect(os.WNOHANG)

    def wait(self) -> int:
        return self._collect(0) or 0

    def kill(self) -> None:
        if self.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.stdout, self.stdin:
            self.wait()

    def _collect(self, options: int) -> int | None:
        if self.returncode is None:
            try:
                pid, status = os.waitpid(self.pid, options)
            except ChildProcessError:  # Whoever started the command had it ignore its children.
                pid, status = self.pid, 0
            self.returncode = os.waitstatus_to_exitcode(status) if pid else None
        return self.returncode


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
            with contextlib.suppress(OSError), fork:
                pass


def can_fork() -> bool:
    """The system libraries of macOS do not survive one."""
    return sys.platform == "linux"


def die_with_parent() -> None:
    """On Linux. It works even while compiled code holds the interpreter's lock."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _live(serve: Serve, parent: int, requests: int, replies: int) -> NoReturn:
    status = 1
    try:
        os.setsid()  # Ctrl-C is for the command to handle.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        die_with_parent()
        os.dup2(2, 1)  # Standard output is the command's result.
        if os.getppid() == parent:
            serve(os.fdopen(requests, "rb"), os.fdopen(replies, "wb"))
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    finally:
        os._exit(status)  # Never back into the command.
