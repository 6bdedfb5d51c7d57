"""The config as it is shown and logged: what decides the result, and no connection setting or password."""

import re
from collections.abc import Iterable
from dataclasses import MISSING, fields
from typing import Any

from rai_tracker.algorithms.algorithm import Dimension
from rai_tracker.config.schema import Settings
from rai_tracker.config.values import leaves
from rai_tracker.errors import without_secrets
from rai_tracker.store.runs import FORMAT_VERSION

_DECISIVE = (
    "seed", "data", "algorithms", "params", "limits", "objective", "sampler", "search", "evaluate", "findings",
    "scoring", "metric",
)  # fmt: skip
_SECRET_KEY = re.compile(r"(.*_)?(password|passwd|secret|token|api_?key|credentials?)", re.IGNORECASE)
PLACEHOLDER = re.compile(r"<\w+>")
_DIMENSION_DEFAULTS = {field.name: field.default for field in fields(Dimension) if field.default is not MISSING}


def shown_config(settings: Settings) -> dict[str, Any]:
    config = settings.model_dump(mode="json", fallback=placeholder)
    for spec in config["algorithm"].values():
        spec["space"] = {
            param: {key: value for key, value in dimension.items() if value != _DIMENSION_DEFAULTS[key]}
            for param, dimension in spec["space"].items()
        }
    return {key: section if key == "data" else masked(section) for key, section in config.items()}


def logged_config(settings: Settings, algorithms: Iterable[str], like: str | None = None) -> dict[str, Any]:
    """Usable as --preset. `like` is that setting as it was resolved."""
    config = shown_config(settings)
    names = list(algorithms)
    return {
        "format": FORMAT_VERSION,
        **{key: config[key] for key in _DECISIVE},
        **({"like": like} if like else {}),
        "algorithms": names,
        "algorithm": {name: config["algorithm"][name] for name in names},
    }


def placeholder(value: Any) -> str:
    """Stands for what a config cannot hold: a function, an array, a generator."""
    return f"<{type(value).__name__}>"


def is_loggable(name: str, value: Any) -> bool:
    """Whether a parameter may be recorded and published as it is."""
    is_plain = all(isinstance(leaf, str | int | float | None) for _, leaf in leaves(value))
    return is_plain and masked({name: value})[name] == value


def masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: "***" if _is_private(key, item) else masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item) for item in value]
    return without_secrets(value) if isinstance(value, str) else value


def _is_private(key: str, value: Any) -> bool:
    """A password, or a matrix such as k-means's `init`, which may be people's rows."""
    if isinstance(value, list):
        rows = [row for row in value if isinstance(row, list)]
        return key != "choices" and bool(rows) and all(isinstance(cell, int | float) for row in rows for cell in row)
    return isinstance(value, str) and bool(_SECRET_KEY.fullmatch(key))
