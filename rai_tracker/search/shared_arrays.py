"""The job's arrays, held once for all the workers of this machine."""

import mmap
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from pickle import PickleBuffer
from typing import NamedTuple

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


@contextmanager
def shared(arrays: Arrays) -> Iterator[Arrays]:
    """Where Python has no such files, as on macOS or from conda-forge, each worker is sent a copy."""
    with ExitStack() as cleanup:
        if hasattr(os, "memfd_create") and not isinstance(arrays, SharedArrays):
            with suppress(OSError):
                file = cleanup.enter_context(os.fdopen(os.memfd_create("rai-tracker"), "wb", buffering=0))
                spans, end = [], 0
                for array in arrays:
                    start = -(-end // _ALIGNMENT) * _ALIGNMENT
                    spans.append((start, end := start + array.raw().nbytes))
                file.truncate(end + 1)
                found = SharedArrays(f"/proc/{os.getpid()}/fd/{file.fileno()}", spans)
                with Path(found.path).open("r+b") as writer:
                    for array, (start, _) in zip(arrays, spans, strict=True):
                        writer.seek(start)
                        writer.write(array.raw())
                arrays = found
        yield arrays
