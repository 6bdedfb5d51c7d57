"""`???` in a file: a value that something else must give. As in OmegaConf, it overwrites nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

from omegaconf import MISSING

from rai_tracker.config.layers import Layer
from rai_tracker.config.overrides import Override, dotted_keys, nested
from rai_tracker.errors import ConfigError


def pop_mandatory(layer: Layer, prefix: str = "") -> list[str]:
    keys = []
    for key, value in list(layer.items()):
        if isinstance(value, dict):
            keys += pop_mandatory(value, f"{prefix}{key}.")
        elif isinstance(value, str) and value == MISSING:
            del layer[key]
            keys.append(f"{prefix}{key}")
    return keys


def check_given(
    mandatory: Sequence[str], layers: Sequence[Layer], changes: Sequence[Override], flags: Mapping[str, Any]
) -> None:
    for key in mandatory:
        typed = [*((change.key, change.value) for change in changes), *flags.items()]
        if not any(key in dotted_keys(layer) for layer in (*layers, *(nested(*pair) for pair in typed))):
            raise ConfigError(f"{key} is ???, which asks for a value. Give {key}=VALUE.")
