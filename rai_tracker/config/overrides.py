"""Laying presets, Hydra overrides and flags over the config."""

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
        key, shown = target.lstrip("+~"), without_secrets(line)
        if not key or not (has_value or target.startswith("~")):
            raise ConfigError(f"{shown!r} is not an override. Write KEY=VALUE, as in scoring=thesis.")
        if key.startswith(("hydra.", "hydra/")):
            raise ConfigError(f"{key} cannot be set. {NO_HYDRA_SETTINGS}")
        if "@" in key.partition(".")[0]:
            raise ConfigError(f"{shown!r} names a package. Leave the @ out, and head your file `# @package NAME`.")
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
        if self.is_sweep and not self.key.startswith("algorithm"):
            raise _needs_multirun(self)
        if (value := self.value) is None:
            return []
        if isinstance(value, list):
            return [str(name) for name in value]
        return str(value).split(",") if self.key.startswith("algorithm") and "${" not in str(value) else [str(value)]


def overridden(config: dict[str, Any], override: Override) -> dict[str, Any]:
    key, known = override.key, dotted_keys(config)
    is_open = key.startswith(_MAPPINGS) and (key.count(".") > 1 or not key.startswith("algorithm."))
    in_list = any(isinstance(node, list | tuple) for node in _nodes_above(config, key))
    if key not in known and not in_list and (override.removes or not (override.adds or is_open)):
        raise ConfigError(unknown_key(key, known))
    if override.is_sweep and not override.is_text:
        raise _needs_multirun(override)
    changed: dict[str, Any] = _changed(config, key.split("."), override)
    return changed


def _needs_multirun(override: Override) -> ConfigError:
    return ConfigError(
        f"{without_secrets(override.line)} gives several values. For one sweep with each, use `sweep -m`; "
        "write a list as [a,b], and quote a text."
    )


def _nodes_above(node: Any, key: str) -> list[Any]:
    first, _, rest = key.partition(".")
    return [node, *(_nodes_above(node.get(first), rest) if rest and isinstance(node, dict) else [])]


def _changed(node: Any, parts: list[str], override: Override) -> Any:
    first, *rest = parts
    place: Any = first
    if isinstance(node, list | tuple):
        if not first.isdecimal() or (place := int(first)) >= len(node):
            raise ConfigError(
                f"{override.key} names no item of a list of {len(node)}, which are numbered from 0. "
                "To lengthen a list, give all of it, as [a,b]."
            )
        node = list(node)
    elif isinstance(node, str) and "${" in node:
        raise ConfigError(without_secrets(f"{override.key} lies within {node}. Set the key that this refers to."))
    elif not isinstance(node, dict) or first not in node:
        if override.removes:
            raise ConfigError(f"There is no setting {override.key!r} to remove.")
        return merged(node, nested(".".join(parts), override.value))
    elif not rest and not override.removes:
        return merged(node, {first: override.value})
    else:
        node = dict(node)
    if rest:
        node[place] = _changed(node[place], rest, override)
    elif not override.removes:
        node[place] = merged(node[place], override.value)
    elif override.text is None or override.value in (None, node[place]):
        del node[place]
    else:
        raise ConfigError(without_secrets(f"{override.line} removes nothing, as {override.key} is {node[place]!r}."))
    return node
