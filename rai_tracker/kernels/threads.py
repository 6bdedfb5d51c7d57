"""Threads for kernels that release the GIL.

Plain threads rather than `prange`: Numba's fallback threading layer aborts when two threads enter it.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar

import numba
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

# The BLAS limit is global to the process, so overlapping callers would restore each other's value.
_blas_limit = threading.RLock()


@lru_cache(maxsize=1)
def _controller(_imported_modules: int) -> ThreadpoolController:
    """Finding the libraries is slow, and needed again only once an import may have loaded another."""
    return ThreadpoolController()


def limit_threads() -> None:
    """For good: one in the loaded BLAS and OpenMP, and NUMBA_NUM_THREADS in our kernels."""
    _controller(len(sys.modules)).limit(limits=1)
    numba.config.reload_config()


@contextmanager
def serial_libraries() -> Iterator[None]:
    """BLAS and OpenMP on one thread, since their rounding depends on the thread count."""
    with _blas_limit, _controller(len(sys.modules)).limit(limits=1):
        yield


def in_order(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """`map` on NUMBA_NUM_THREADS threads, each with a serial BLAS, so no result depends on the thread count."""
    threads = min(numba.config.NUMBA_NUM_THREADS, len(tasks))
    with serial_libraries():
        if threads <= 1:
            yield from map(work, tasks)
        else:
            with ThreadPoolExecutor(threads) as pool:
                yield from pool.map(work, tasks)
