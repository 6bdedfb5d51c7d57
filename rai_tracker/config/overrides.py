"""Laying presets, Hydra overrides and flags over the config."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from rai_tracker.config.options import DECLARED
from rai_tracker.config.validation import unknown_key
from rai_tracker.errors import ConfigError, without_secrets
from rai_tracker.setting import split_pair

# Users choose the keys of these mappings, so adding one needs no `+`.
_MAPPINGS = ("objective.", *(f"{o.key}." for o in DECLARED if o.kind is dict and o.key != "metric"))
# Column names, paths and addresses are taken as typed: Hydra's grammar refuses or rewrites many of them.
_TEXT = {
    o.key for o in DECLARED if o.setting.about and (o.kind is str or (o.kind is tuple and o.key.startswith("data.")))
}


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
    try:
        override = OverridesParser.create().parse_override(f"key={'null' if text == 'None' else text}")
    except HydraException:
        return text
    return text if override.is_sweep_override() else override.value()


def pairs(flag: str, texts: Sequence[str]) -> dict[str, Any]:
    """KEY=VALUE arguments. `kmeans.n_init=3` nests."""
    found: dict[str, Any] = {}
    for key, value in (split_pair(flag, text, text.find("=")) for text in texts):
        found = merged(found, nested(key.strip(), parsed_value(value)))
    return found


def overridden(config: dict[str, Any], override: str) -> dict[str, Any]:
    """Apply `key=value`, `+key=value` (a new key) or `~key` (remove it)."""
    target, has_value, text = override.partition("=")
    key = target.lstrip("+~")
    if not key or not (has_value or target.startswith("~")):
        raise ConfigError(f"{without_secrets(override)!r} is not an override. Write KEY=VALUE, as in scoring=thesis.")
    known = dotted_keys(config)
    is_open = key.startswith(_MAPPINGS) and (key.count(".") > 1 or not key.startswith("algorithm."))
    if key not in known and (target.startswith("~") or not (target.startswith("+") or is_open)):
        raise ConfigError(unknown_key(key, known))
    if target.startswith("~"):
        return _without(config, key)
    as_typed = key in _TEXT and text != "null" and not text.startswith(("[", "'", '"'))
    return merged(config, nested(key, text if as_typed else parsed_value(text)))


def _without(config: dict[str, Any], key: str) -> dict[str, Any]:
    first, _, rest = key.partition(".")
    if rest:
        return config | {first: _without(config[first], rest)}
    return {name: value for name, value in config.items() if name != first}
