"""Flags and keyword arguments as config keys."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from typing import Any

from rai_tracker.config.overrides import merged, nested, parsed_value
from rai_tracker.errors import ConfigError, suggestion, without_secrets

KEYS = {
    **{name: f"data.{name}" for name in ("file", "sensitive", "features", "drop", "categorical", "id", "outcome")},
    **{name: f"data.{name}" for name in ("bands", "encoding", "separator", "decimal", "date_order", "sheet")},
    **{name: name for name in ("name", "seed", "algorithms", "params", "objective", "scoring")},
    **{name: f"search.{name}" for name in ("trials", "finalists", "time_limit")},
    **{name: f"execution.{name}" for name in ("workers", "trial_timeout", "scheduler", "storage")},
    **{name: f"evaluate.{name}" for name in ("labels", "model")},
    **{name: f"tracking.{name}" for name in ("store", "experiment")},
    **{name: f"gate.{name}" for name in ("at_least", "baseline", "tolerance")},
    **{name: f"predict.{name}" for name in ("ignore_groups", "training_file")},
    "tracking_uri": "tracking.uri",
    "as_json": "output.as_json",
    "save_labels": "output.labels",
    "output": "output.file",
    "rows": "output.rows",
    "alias": "registry.alias",
    "port": "ui.port",
}


def as_keys(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, under their config keys."""
    keyed = {}
    for name, value in options.items():
        if name not in KEYS and name != "clusters":
            raise ConfigError(f"There is no option {name!r}. {suggestion(name, [*KEYS, 'clusters'])}")
        if value is None or (isinstance(value, tuple | list | dict) and not value):
            continue
        if name == "clusters":
            keyed["limits.min_clusters"], keyed["limits.max_clusters"] = _cluster_range(value)
        else:
            keyed[KEYS[name]] = _plain(value)
    return keyed


def pairs(flag: str, texts: Iterable[str]) -> dict[str, Any]:
    """KEY=VALUE arguments. `kmeans.n_init=3` nests."""
    found: dict[str, Any] = {}
    for key, value in (_split(flag, text, "KEY=VALUE", text.find("=")) for text in texts):
        found = merged(found, nested(key.strip(), parsed_value(value)))
    return found


def bands(texts: Iterable[str]) -> dict[str, list[str]]:
    """COLUMN=CUT,CUT arguments. A column's name may hold any character."""
    split = (_split("--bands", text, "COLUMN=CUT,CUT as in age=30,50,65", text.rfind("=")) for text in texts)
    return {column: cuts.strip("[]").split(",") for column, cuts in split}


def _split(flag: str, text: str, form: str, position: int) -> tuple[str, str]:
    if position < 1:
        raise ConfigError(f"{flag} takes {form}, but got {without_secrets(text)!r}.")
    return text[:position], text[position + 1 :]


def _cluster_range(value: Any) -> tuple[int, int]:
    ends = [value[0], value[-1]] if isinstance(value, tuple | list | range) and len(value) else [value]
    if not (found := re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", "-".join(map(str, ends)))):
        raise ConfigError(f"--clusters takes a count such as 4 or a range such as 3-8, but got {value!r}.")
    return int(found[1]), int(found[2] or found[1])


def _plain(value: Any) -> Any:
    """Paths as text, and NumPy's and pandas' values as Python's."""
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value
