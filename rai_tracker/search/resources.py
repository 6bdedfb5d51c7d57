"""How many workers this machine can carry, and refusing a job that it cannot."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

import psutil
from joblib import cpu_count

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.data.dataset import Dataset
from rai_tracker.errors import ConfigError
from rai_tracker.search.process import Allowance

_IDLE_WORKER_BYTES = 300_000_000
_CELLS_WORTH_THREADS = 100_000  # On smaller tables, threads spend more time waiting for each other than they save.
_COPIES_OF_POINTS = 4  # The dataset's own, the fit's, the estimator's, and one for the metrics' work.


def share_out(
    dataset: Dataset, algorithms: Iterable[Algorithm], workers: int | None, memory_gb: float | None, tasks: int
) -> tuple[int, Allowance]:
    """The number of workers, and what each may use."""
    memory = _available_bytes() if memory_gb is None else int(memory_gb * 1e9)
    base = _IDLE_WORKER_BYTES + _COPIES_OF_POINTS * dataset.points.nbytes + int(dataset.table.memory_usage().sum())
    pair_needs = {a.name: a.pair_bytes * min(len(dataset), a.max_rows or len(dataset)) ** 2 for a in algorithms}
    hungriest = max(pair_needs, key=pair_needs.__getitem__, default="")
    need = base + pair_needs.get(hungriest, 0)
    if need * (workers or 1) > memory:
        if need <= memory:
            advice = f"Lower --workers to {memory // need}"
        elif base <= memory:
            advice = f"Lower algorithm.{hungriest}.max_rows, so that it fits on a sample"
        else:
            advice = "Leave columns out with --drop, or lower scoring.max_categories"
        raise ConfigError(
            f"This needs about {need * (workers or 1) / 1e9:.1f} GB of memory, but {memory / 1e9:.1f} GB is available "
            f"(execution.memory_gb). {advice}."
        )
    cores = cpu_count()
    workers = workers or max(1, min(cores, memory // (2 * need), tasks))  # The estimate is rough, so leave room.
    threads = max(1, cores // workers) if dataset.points.size >= _CELLS_WORTH_THREADS else 1
    return workers, Allowance(threads=threads, memory_bytes=memory // workers)


def _available_bytes() -> int:
    available = int(psutil.virtual_memory().available)
    with contextlib.suppress(OSError, ValueError):  # A container's limit, which psutil does not see.
        available = min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return available
