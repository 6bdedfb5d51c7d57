"""Find, compare and track responsible clusterings."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `--help` answers at once. Editors read __init__.pyi.
_MODULES = {
    "algorithms.clustering": ("Clustering",),
    "api.functions": ("compare", "evaluate", "gate", "history", "load", "report", "sweep"),
    "api.results": ("Result", "Search"),
    "api.predicting": ("StoredModel",),
    "comparison.gate": ("GateResult",),
    "evaluation.verdict": ("Verdict",),
    "errors": ("RaiTrackerError",),
    "metrics.contract": ("Measurement", "Metric", "Need", "Undefined"),
}
__all__ = sorted(name for names in _MODULES.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("rai-tracker")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
