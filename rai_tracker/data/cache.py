"""A cache for results that belong to one dataset or one clustering."""

import dataclasses
from collections.abc import Callable, Hashable
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

T = TypeVar("T")
_ENTRY_BYTES = 256
_MOST_BYTES = 256 * 2**20


class DerivedCache:
    """Forgets the least recently used results once they exceed a size in bytes."""

    def __init__(self) -> None:
        self._entries: LRUCache = LRUCache(_MOST_BYTES, getsizeof=lambda value: min(_bytes_of(value), _MOST_BYTES))

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._entries:
            self._entries[key] = compute()
        return self._entries[key]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        # Workers derive their own results, which is cheaper than sending them.
        return DerivedCache, ()


def _bytes_of(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes + _ENTRY_BYTES
    if dataclasses.is_dataclass(value):
        return sum(_bytes_of(getattr(value, part.name)) for part in dataclasses.fields(value))
    if isinstance(value, list | tuple):
        return sum(map(_bytes_of, value)) + _ENTRY_BYTES
    return _ENTRY_BYTES
