"""One Hydra override, and what it does to the config."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hydra.core.override_parser import types

from rai_tracker.config.hydra_calls import parsed
from rai_tracker.config.interpolation import literal
from rai_tracker.config.options import DECLARED
from rai_tracker.config.validation import unknown_key
from rai_tracker.config.values import dotted_keys, merged, nested
from rai_tracker.errors import ConfigError, without_secrets

# Users choose the keys of these mappings, so adding one needs no `+`.
_MAPPINGS = ("objective.", *(f"{o.key}." for o in DECLARED if o.kind is dict and o.key != "metric"))
# Column names, paths and addresses are taken as typed: Hydra's grammar refuses or rewrites many of them.
_TEXT = {
    o.key for o in DECLARED if o.setting.about and (o.kind is str or (o.kind is tuple and o.key.startswith("data.")))
}
NO_HYDRA_SETTINGS = (
    "Hydra only composes the config here: --store says where runs go, -m sweeps over values, "
    "--workers and --scheduler run the trials, and --config-dir adds a folder."
)


@dataclass(frozen=True)
class Override:
    """`key=value`, `+key=value` (a new key), `++key=value`, `~key` or `~key=value` (remove it)."""

    line: str
    key: str
    text: str | None

    @classmethod
    def of(cls, line: str) -> "Override":
        target, has_value, text = line.partition("=")
        key = target.lstrip("+~")
        if not key or not (has_value or target.startswith("~")):
            raise ConfigError(f"{without_secrets(line)!r} is not an override. Write KEY=VALUE, as in scoring=thesis.")
        if key.startswith(("hydra.", "hydra/")):
            raise ConfigError(f"{key} cannot be set. {NO_HYDRA_SETTINGS}")
        return cls(line, key, text if has_value else None)

    @property
    def adds(self) -> bool:
        return self.line.startswith("+")

    @property
    def removes(self) -> bool:
        return self.line.startswith("~")

    @property
    def is_text(self) -> bool:
        parent, _, last = self.key.rpartition(".")
        return (parent if last.isdecimal() else self.key) in _TEXT

    @cached_property
    def parsed(self) -> types.Override | None:
        """None where Hydra's grammar refuses the value."""
        return None if self.text is None else parsed(self.text)

    @property
    def is_sweep(self) -> bool:
        return self.parsed is not None and self.parsed.is_sweep_override()

    @property
    def value(self) -> Any:
        text = self.text or ""
        as_typed = self.is_text and text != "null" and not text.startswith(("[", "'", '"'))
        value = text if as_typed or self.parsed is None or self.is_sweep else self.parsed.value()
        names_column = self.is_text and self.key.startswith(("data.", "evaluate.labels")) and self.key != "data.file"
        return literal(value) if names_column else value

    @property
    def names(self) -> list[str]:
        """The options that it chooses from a group."""
        value = self.value
        if self.key.startswith("algorithm") and isinstance(value, str) and "${" not in value:
            return value.split(",")
        self.refuse_several()
        return [str(name) for name in (value if isinstance(value, list) else [value]) if name is not None]

    def refuse_several(self) -> None:
        if self.is_sweep:
            raise ConfigError(
                f"{without_secrets(self.line)} gives several values. For one sweep with each, use `sweep -m`; "
                "write a list as [a,b], and quote a text."
            )


def overridden(config: dict[str, Any], override: Override) -> dict[str, Any]:
    key, known = override.key, dotted_keys(config)
    is_open = key.startswith(_MAPPINGS) and (key.count(".") > 1 or not key.startswith("algorithm."))
    may_be_new = override.adds or is_open or re.split(r"\.\d+\b", key)[0] in known  # A list's items are not listed.
    if key not in known and (override.removes or not may_be_new):
        raise ConfigError(unknown_key(key, known))
    if not override.is_text:
        override.refuse_several()
    return dict(_changed(config, key, override))


def _changed(node: Any, key: str, override: Override) -> Any:
    first, _, rest = key.partition(".")
    if isinstance(node, list | tuple):
        items = {str(at): item for at, item in enumerate(node)}
        if first not in items:
            raise ConfigError(
                f"{override.key} names no item of a list of {len(node)}, which are numbered from 0. "
                "To lengthen a list, give all of it, as [a,b]."
            )
        return list(_changed(items, key, override).values())
    if isinstance(node, str) and "${" in node:
        raise ConfigError(without_secrets(f"{override.key} lies within {node}. Set the key that this refers to."))
    if rest and isinstance(node, dict) and first in node:
        return node | {first: _changed(node[first], rest, override)}
    if not override.removes:
        return merged(node, nested(key, override.value))
    if override.text is not None and override.value not in (None, node[key]):
        raise ConfigError(without_secrets(f"{override.line} removes nothing, as {override.key} is {node[key]!r}."))
    return {name: value for name, value in node.items() if name != key}
