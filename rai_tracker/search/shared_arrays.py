"""The job's arrays, held once for all the workers of this machine."""

import mmap
import os
from collections.abc import Sequence
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from pickle import PickleBuffer, Unpickler
from typing import NamedTuple, cast

_ALIGNMENT = 64


class SharedArrays(NamedTuple):
    """A file in memory, which they all map. It ends with its last user, and is on no disk."""

    path: str
    spans: list[tuple[int, int]]

    def opened(self) -> list[memoryview]:
        with Path(self.path).open("rb") as file:
            # What a worker writes stays its own.
            view = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        return [view[start:stop] for start, stop in self.spans]


Arrays = Sequence[PickleBuffer] | SharedArrays


def unpickler(pickled: bytes, arrays: Arrays) -> Unpickler:
    return Unpickler(BytesIO(pickled), buffers=arrays.opened() if isinstance(arrays, SharedArrays) else arrays)


def shared(arrays: Arrays, cleanup: ExitStack) -> Arrays:
    """Where Python has no such files, as on macOS or from conda-forge, each worker is sent a copy."""
    try:
        file, spans = cleanup.enter_context(os.fdopen(os.memfd_create("rai-tracker"), "wb")), []
        for array in cast(Sequence[PickleBuffer], arrays):
            start = file.seek(-file.tell() % _ALIGNMENT, os.SEEK_CUR)
            spans.append((start, start + file.write(array.raw())))
        file.truncate(file.tell() + 1)  # An empty file cannot be mapped.
        path = Path(f"/proc/{os.getpid()}/fd/{file.fileno()}")
        return SharedArrays(str(path), spans) if path.exists() else arrays
    except (AttributeError, OSError):
        return arrays
