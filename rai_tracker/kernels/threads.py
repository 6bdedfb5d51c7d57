"""Threads for kernels that release the GIL.

Plain threads rather than `prange`: Numba's fallback threading layer aborts when two threads enter it.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numba
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

# The BLAS limit is global to the process, so overlapping callers would restore each other's value.
_blas_limit = threading.RLock()
_controller = cache(ThreadpoolController)


def in_order(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """`map` on NUMBA_NUM_THREADS threads, each with a serial BLAS, so no result depends on the thread count."""
    threads = min(numba.config.NUMBA_NUM_THREADS, len(tasks))
    with _blas_limit, _controller().limit(limits=1, user_api="blas"):
        if threads <= 1:
            yield from map(work, tasks)
        else:
            with ThreadPoolExecutor(threads) as pool:
                yield from pool.map(work, tasks)
