"""The keys in which configs differ."""

from collections.abc import Mapping, Sequence
from typing import Any


def config_differences(configs: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """For each dotted key that is not the same in all: its value in each config, None where it is absent."""
    flat = [_flattened(config) for config in configs]
    values = {key: [config.get(key) for config in flat] for keys in flat for key in keys}
    return {key: found for key, found in values.items() if any(value != found[0] for value in found)}


def _flattened(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= _flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat
