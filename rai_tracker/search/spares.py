"""Workers that are forked from the command before it knows their job. Any others start afresh."""

import pkgutil
from contextlib import AbstractContextManager
from importlib import import_module

from joblib import cpu_count

from rai_tracker import algorithms, metrics
from rai_tracker.forks import Reserve
from rai_tracker.kernels.compiling import load_compiler
from rai_tracker.search.worker import serve

SPARES = Reserve(serve)


def spare_workers() -> AbstractContextManager[None]:
    """One for each core, with all that trials import."""
    for package in (algorithms, metrics):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    load_compiler()
    return SPARES.filled(cpu_count())
