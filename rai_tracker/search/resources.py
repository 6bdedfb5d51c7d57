"""How many workers this machine can carry, and refusing a job that it cannot."""

import contextlib
import math
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import psutil
from joblib import cpu_count

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.data.dataset import Dataset
from rai_tracker.errors import ConfigError
from rai_tracker.search.process import Allowance

_MEMBERSHIPS, _CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_IDLE_WORKER_BYTES = 300_000_000
_CELLS_WORTH_THREADS = 100_000  # On smaller tables, threads spend more time waiting for each other than they save.
_COPIES_OF_POINTS = 4  # The dataset's own, the fit's, the estimator's, and one for the metrics' work.


def share_out(
    dataset: Dataset, algorithms: Iterable[Algorithm], workers: int | None, memory_gb: float | None, tasks: int
) -> tuple[int, Allowance]:
    """The number of workers, and what each may use."""
    memory = available_bytes() if memory_gb is None else int(memory_gb * 1e9)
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
    cores = usable_cores()
    workers = workers or max(1, min(cores, memory // (2 * need), tasks))  # The estimate is rough, so leave room.
    threads = max(1, cores // workers) if dataset.points.size >= _CELLS_WORTH_THREADS else 1
    return workers, Allowance(threads=threads, memory_bytes=memory // workers)


def usable_cores() -> int:
    """Within the CPU quotas of this process's control groups, of which joblib sees only the outermost."""
    cores = cpu_count()
    for group in _control_groups("cpu"):
        quota = _numbers_in(group / "cpu.max")
        quota += _numbers_in(group / "cpu.cfs_quota_us") + _numbers_in(group / "cpu.cfs_period_us")
        if len(quota) == 2:
            cores = min(cores, math.ceil(quota[0] / quota[1]))
    return cores


def available_bytes() -> int:
    """Within the limits of a container or a batch job, which psutil does not see."""
    files = [group / name for group in _control_groups("memory") for name in ("memory.max", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().available, *chain.from_iterable(map(_numbers_in, files))])


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's groups and of all above them, in version 1 and 2. Each may set a limit."""
    with contextlib.suppress(OSError):
        for line in _MEMBERSHIPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                yield from (_CONTROL_GROUPS / controllers / level for level in (group, *group.parents))


def _numbers_in(file: Path) -> list[int]:
    """No limit is written as `max` or -1, and gives no number."""
    try:
        return [int(word) for word in file.read_text().split() if word.isdigit()]
    except OSError:
        return []
