"""Compiled loops: arrays in, arrays out."""

import os
import stat
import tempfile
from pathlib import Path

import numba


def _temporary_cache() -> str:
    """The same folder at every start, unless another user could write to it: Numba runs what it finds there."""
    folder = Path(tempfile.gettempdir(), f"rai-tracker-kernels-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    is_private = found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700
    return str(folder) if is_private else tempfile.mkdtemp(prefix=f"{folder.name}-")


try:
    numba.njit(cache=True)(_temporary_cache)  # Looks for a place to keep compiled code, and compiles nothing.
except RuntimeError:  # A read-only install with no home, as in a container.
    numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"] = _temporary_cache()
