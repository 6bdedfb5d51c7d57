"""Locks between processes that share a store. The operating system frees them when their holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rai_tracker.errors import StoreError
from rai_tracker.evaluation.identity import digest


class SweepBusy(StoreError):
    pass


def lock(root: Path, *purpose: str) -> FileLock:
    (root / "locks").mkdir(parents=True, exist_ok=True)
    return FileLock(root / "locks" / f"{digest(purpose)}.lock")


@contextmanager
def coordinating(root: Path, sweep_name: str) -> Iterator[None]:
    held = lock(root, "sweep", sweep_name)
    try:
        held.acquire(timeout=0.5)  # `sync` holds it for a moment, to see whether the sweep is alive.
    except Timeout:
        raise SweepBusy(
            f"The sweep {sweep_name!r} is already running in another process. Wait for it, or choose another --name; "
            "for more speed, give one sweep more --workers."
        ) from None
    try:
        yield
    finally:
        held.release()
