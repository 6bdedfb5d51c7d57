"""Find, compare and track responsible clusterings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rai_tracker.algorithms.clustering import Clustering
    from rai_tracker.api.functions import compare, evaluate, sweep
    from rai_tracker.api.results import Result, Search
    from rai_tracker.errors import RaiTrackerError
    from rai_tracker.metrics.contract import Measurement, Metric, Need, Undefined

__all__ = [
    "Clustering",
    "Measurement",
    "Metric",
    "Need",
    "RaiTrackerError",
    "Result",
    "Search",
    "Undefined",
    "compare",
    "evaluate",
    "sweep",
]

# Imported on first use, so that `--help` answers at once.
_MODULES = {
    "algorithms.clustering": ("Clustering",),
    "api.functions": ("compare", "evaluate", "sweep"),
    "api.results": ("Result", "Search"),
    "errors": ("RaiTrackerError",),
    "metrics.contract": ("Measurement", "Metric", "Need", "Undefined"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("rai-tracker")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
