"""A cache for results that belong to one dataset or one clustering."""

import ctypes
import dataclasses
import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
_ENTRY_BYTES = 256


class DerivedCache:
    """Forgets the least recently used results once they exceed a size in bytes."""

    def __init__(self, max_bytes: int = 256 * 2**20) -> None:
        self._max_bytes = max_bytes
        self._bytes = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key in self._entries:
            self._entries.move_to_end(key)
            return self._entries[key][0]
        value = compute()
        size = _bytes_of(value)
        self._entries[key] = (value, size)
        self._bytes += size
        while self._bytes > self._max_bytes and len(self._entries) > 1:
            self._bytes -= self._entries.popitem(last=False)[1][1]
        return value

    def __reduce__(self) -> tuple[type, tuple[int]]:
        # Workers derive their own results, which is cheaper than sending them.
        return DerivedCache, (self._max_bytes,)


def _bytes_of(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes + _ENTRY_BYTES
    if dataclasses.is_dataclass(value):
        return sum(_bytes_of(getattr(value, part.name)) for part in dataclasses.fields(value))
    if isinstance(value, list | tuple):
        return sum(map(_bytes_of, value)) + _ENTRY_BYTES
    return _ENTRY_BYTES


def release_freed() -> None:
    """Before a large allocation. glibc keeps the room of freed arrays of up to 32 MB, and will not use it for that."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
