"""Settings as nested plain values: parsing, naming and merging them. It knows no setting in particular."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from rai_tracker.config.hydra_calls import parsed
from rai_tracker.setting import split_pair


def merged(base: Any, layer: Any) -> Any:
    """`layer` over `base`, key by key. Choices replace a range, a range choices, and a new target its arguments."""
    if not (isinstance(base, dict) and isinstance(layer, Mapping)):
        return copy.deepcopy(layer)
    switches_kind = ("choices" in layer and "low" in base) or ("low" in layer and "choices" in base)
    if switches_kind or layer.get("_target_", base.get("_target_")) != base.get("_target_"):
        return copy.deepcopy(dict(layer))
    return base | {key: merged(base.get(key), value) for key, value in layer.items()}


def nested(key: str, value: Any) -> dict[str, Any]:
    first, _, rest = key.partition(".")
    return {first: nested(rest, value) if rest else value}


def dotted_keys(config: Mapping[str, Any], prefix: str = "") -> list[str]:
    keys = []
    for key, value in config.items():
        keys += [f"{prefix}{key}", *(dotted_keys(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [])]
    return keys


def parsed_value(text: str) -> Any:
    """A value as Hydra reads it (3, 0.5, null, [a,b], 'quoted'), or else the text itself."""
    read = parsed(text)
    return text if read is None or read.is_sweep_override() else read.value()


def pairs(flag: str, texts: Sequence[str]) -> dict[str, Any]:
    """KEY=VALUE arguments. `kmeans.n_init=3` nests."""
    found: dict[str, Any] = {}
    for key, value in (split_pair(flag, text, text.find("=")) for text in texts):
        found = merged(found, nested(key.strip(), parsed_value(value)))
    return found
