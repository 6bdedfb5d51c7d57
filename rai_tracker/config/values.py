"""Settings as nested plain values: walking, parsing and merging them. It knows no setting in particular."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rai_tracker.setting import split_pair

Place = tuple[Any, ...]
"""The keys and list positions that lead to a value."""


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


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*place, key))
    else:
        yield place, value


def with_texts(value: Any, change: Callable[[Place, str], Any], place: Place = ()) -> Any:
    if isinstance(value, dict):
        return {key: with_texts(item, change, (*place, key)) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_texts(item, change, (*place, at)) for at, item in enumerate(value))
    return change(place, value) if isinstance(value, str) else value


def pairs(flag: str, texts: Sequence[str]) -> dict[str, Any]:
    """KEY=VALUE arguments, read as Hydra reads them (3, null, [a,b]) or else as text. `kmeans.n_init=3` nests."""
    from rai_tracker.config.hydra_calls import parsed  # Hydra is slow to import, and `--help` does without.

    found: dict[str, Any] = {}
    for key, text in (split_pair(flag, pair, pair.find("=")) for pair in texts):
        value = text if (read := parsed(text)) is None or read.is_sweep_override() else read.value()
        found = merged(found, nested(key.strip(), value))
    return found
