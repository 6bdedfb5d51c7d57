"""A second core for work in Arrow, NumPy and hashlib, which release the GIL. Results and errors keep their order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")
THREADS = 2  # Few, as a server may encode many requests at once.


def in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], *, most_ahead: int | None = None
) -> Generator[Result, None, None]:
    """`map`, whose first results can be used while up to `most_ahead` others are worked out."""
    pool = ThreadPoolExecutor(THREADS)
    try:
        started = (pool.submit(work, task) for task in tasks)
        coming = deque(islice(started, most_ahead))
        while coming:
            coming.extend(islice(started, 1))
            yield coming.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(work: Callable[[], Result]) -> Iterator[Future[Result]]:
    """`work`, done by another thread by the end of the block."""
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(work)


@contextmanager
def ahead(items: Iterator[Result], count: int) -> Iterator[Iterator[Result]]:
    """The items, of which another thread fetches up to `count` before they are asked for. None may be None."""

    def fetched() -> Iterator[Result]:
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, items, None))
            yield item

    with ThreadPoolExecutor(1) as pool:
        coming = deque(pool.submit(next, items, None) for _ in range(count))
        yield fetched()


@contextmanager
def behind(work: Callable[[Task], None]) -> Iterator[Callable[[Task], None]]:
    """`work`, done by another thread while the caller prepares the next task."""
    started: list[Future[None]] = []

    def finish() -> None:
        while started:
            started.pop().result()

    def start(task: Task) -> None:
        finish()
        started.append(pool.submit(work, task))

    with ThreadPoolExecutor(1) as pool:
        try:
            yield start
        finally:
            finish()
