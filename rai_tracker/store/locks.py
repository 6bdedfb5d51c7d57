"""Locks between processes that share a store. The operating system frees them when their holder dies."""

from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout

from rai_tracker.errors import StoreError
from rai_tracker.evaluation.identity import digest


class SweepBusy(StoreError):
    pass


def lock(root: Path, *purpose: str) -> FileLock:
    (root / "locks").mkdir(parents=True, exist_ok=True)
    return FileLock(root / "locks" / f"{digest(purpose)}.lock")


def coordinating(root: Path, sweep_name: str) -> AcquireReturnProxy:
    try:
        return lock(root, "sweep", sweep_name).acquire(timeout=0.5)  # `sync` holds it briefly, to see if it is free.
    except Timeout:
        raise SweepBusy(
            f"The sweep {sweep_name!r} is already running in another process. Wait for it, or choose another --name; "
            "for more speed, give one sweep more --workers."
        ) from None
