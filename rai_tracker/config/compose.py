"""Composing the settings. Later layers win: packaged config, the user's, a preset, overrides, flags."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from omegaconf import MISSING, OmegaConf

from rai_tracker.config.folders import PRESET_GROUPS, config_folders, metrics_without_yaml, options_of, packaged_entries
from rai_tracker.config.hydra_calls import composed
from rai_tracker.config.interpolation import literal, plain_values, resolved
from rai_tracker.config.layers import Choice, Layer, folder_layers, preset_layers
from rai_tracker.config.options import GROUPS, WITH_DEFAULTS
from rai_tracker.config.overrides import Override, overridden
from rai_tracker.config.schema import Settings
from rai_tracker.config.validation import validated
from rai_tracker.config.values import dotted_keys, merged, nested
from rai_tracker.errors import ConfigError, suggestion
from rai_tracker.store.runs import FORMAT_VERSION
from rai_tracker.stored_config import upgraded


def compose(
    overrides: Sequence[str] = (),
    flags: Mapping[str, Any] | None = None,
    *,
    preset: str | Path | Mapping[str, Any] | None = None,
    config_dir: str | Path | None = None,
) -> Settings:
    """`flags` maps dotted keys to values, which are never parsed. `preset` may be a run's logged config."""
    folders = config_folders(config_dir)
    flags = {key: plain_values(v, key) if OmegaConf.is_config(v) else literal(v) for key, v in (flags or {}).items()}
    asked, changes = _sorted_out([Override.of(line) for line in overrides], flags, folders)
    layers = [*folder_layers(folders), *([] if preset is None else preset_layers(preset, folders)), *asked]
    mandatory = [key for layer in layers if isinstance(layer, dict) for key in _pop_mandatory(layer)]
    typed = [*(nested(change.key, change.value) for change in changes), *(nested(*flag) for flag in flags.items())]
    for key in mandatory:
        if not any(key in dotted_keys(layer) for layer in (*layers, *typed) if isinstance(layer, dict)):
            raise ConfigError(f"{key} is ???, which asks for a value. Give {key}=VALUE.")
    for scoring in ("robust", "standard")[bool(flags.get("data.as_is")) :]:  # Any layer may be the one that says as_is.
        settings = _settled([Choice("scoring", scoring), *layers], changes, flags, folders)
        if not settings.data.as_is:
            break
    if settings.scoring.encoding == "thesis":
        settings = settings.model_copy(update={"data": replace(settings.data, as_is=True)})
    return settings


def _settled(layers: list[Layer], changes: list[Override], flags: dict[str, Any], folders: list[Path]) -> Settings:
    config = _laid(layers, folders)
    has_logged = any(isinstance(layer, dict) and "format" in layer for layer in layers)
    if has_logged and flags.get("algorithms", config["algorithms"]) != config["algorithms"]:
        config["params"] = {}  # They were the logged algorithm's.
    known_keys = dotted_keys(config)
    for change in changes:
        config = overridden(config, change)
    for key, value in flags.items():
        config = merged(config, nested(key, value))
    settings = validated(upgraded(resolved(config)), known_keys)
    return _flags_first(settings, flags) if has_logged else settings


def _flags_first(settings: Settings, flags: Collection[str]) -> Settings:
    """A logged config holds what the preparation left out or audited, which a flag that gives another role undoes."""
    data, roles = settings.data, ("sensitive", "features", "drop", "id", "outcome")
    flagged = {role: ",".join(getattr(data, role)) for role in roles if f"data.{role}" in flags}

    def kept(role: str, *unless: str) -> tuple[str, ...]:
        given = ",".join(["", *(flagged.get(other, "") for other in unless if role not in flagged), ""])
        return tuple(name for name in getattr(data, role) if f",{name}," not in given)

    data = replace(data, drop=kept("drop", *roles), sensitive=kept("sensitive", "drop", "id", "outcome"))
    return settings.model_copy(update={"data": data})


def _sorted_out(
    overrides: Sequence[Override], flags: dict[str, Any], folders: list[Path]
) -> tuple[list[Layer], list[Override]]:
    """The files that overrides and flags choose, and the changes to single keys."""
    layers: list[Layer] = []
    changes, algorithms = [], {}
    single_settings = {option.key for option in WITH_DEFAULTS}
    for override in overrides:
        key = override.key
        if isinstance(override.value, dict):
            changes.append(override)
        elif key in ("algorithm", "algorithms") and not override.removes:
            algorithms["algorithms"] = override.names
        elif key in PRESET_GROUPS and (override.adds or options_of(key, folders)):
            layers += [layer for name in override.names for layer in preset_layers(name, folders)]
        elif key not in single_settings and key.isidentifier() and key != "metric" and options_of(key, folders):
            if len(override.names) > 1:
                raise ConfigError(f"{override.line} must choose one {key}. {suggestion('', options_of(key, folders))}")
            layers.append(Choice(key, None if override.removes else next(iter(override.names), None)))
        else:
            changes.append(override)
    flags |= algorithms | flags
    return layers + [Choice(group, flags.pop(group)) for group in GROUPS if isinstance(flags.get(group), str)], changes


def _pop_mandatory(layer: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """`???` is a value that something else must give. As in OmegaConf, it overwrites nothing."""
    for key, value in [] if "format" in layer else list(layer.items()):
        if isinstance(value, dict):
            yield from _pop_mandatory(value, f"{prefix}{key}.")
        elif isinstance(value, str) and value == MISSING:
            del layer[key]
            yield f"{prefix}{key}"


def _laid(layers: Sequence[Layer], folders: list[Path]) -> dict[str, Any]:
    """The declared defaults and our own groups lie beneath all else; a group of the user's lies where it is chosen."""
    last = {layer.group: layer for layer in layers if isinstance(layer, Choice)}
    config: dict[str, Any] = {}
    for option in WITH_DEFAULTS:
        default = list(option.default) if isinstance(option.default, tuple) else option.default
        config = merged(config, nested(option.key, default))
    own = {group: tuple(options_of(group, folders[:-1])) for group in ("algorithm", "metric")}
    config["algorithm"] = packaged_entries("algorithm", own["algorithm"])
    config["metric"] = metrics_without_yaml(folders) | packaged_entries("metric", own["metric"])
    config = merged(config, _groups_composed([last[group] for group in GROUPS], folders, **own))
    for at, layer in enumerate(layers):
        chosen_later = {later.group for later in layers[at + 1 :] if isinstance(later, Choice)}
        if isinstance(layer, Choice):
            if layer.option is not None and layer.group not in (*GROUPS, *chosen_later):
                config = merged(config, _groups_composed([layer], folders))
        elif "format" in layer:
            config = _with_logged(config, layer, chosen_later)
        else:
            if "objective" in chosen_later and isinstance(layer.get("objective"), dict):
                layer["objective"].pop("name", None)
            if "sampler" in chosen_later:
                layer.pop("sampler", None)
            config = merged(config, layer)
    return config


def _groups_composed(choices: Sequence[Choice], folders: list[Path], **whole: tuple[str, ...]) -> dict[str, Any]:
    """`whole` names the files of groups that are loaded together."""
    chosen, by_name = resolved(dict(choices)), {}
    if chosen.get("objective") and chosen["objective"] not in options_of("objective", folders):
        # Any score can be the objective, with no file of its own.
        by_name, chosen["objective"] = {"objective": {"name": chosen["objective"]}}, "rai"
    for group, option in chosen.items():
        if option not in (options := options_of(group, folders)):
            hint = suggestion(str(option), options) or f"It would be {group}/{option}.yaml in your --config-dir."
            raise ConfigError(f"There is no {group} {option!r}. {hint}")
    return dict(merged(composed(whole | chosen, folders), by_name))


def _with_logged(config: dict[str, Any], logged: dict[str, Any], chosen_later: Collection[str]) -> dict[str, Any]:
    """A logged config is complete, so it replaces definitions: merging would bring back what its author removed."""
    if not isinstance(logged["format"], int) or logged["format"] > FORMAT_VERSION:
        raise ConfigError(f"This config has format {logged['format']}, which needs a newer rai_tracker.")
    skipped = {"format", *(set(GROUPS) & set(chosen_later)), *(["metric"] if "scoring" in chosen_later else [])}
    layer = {key: literal(value) for key, value in upgraded(logged).items() if key not in skipped}
    whole = {key: layer.pop(key) for key in (*GROUPS, "params") if key in layer}
    entries = {key: config[key] | layer.pop(key) for key in ("algorithm", "metric") if type(layer.get(key)) is dict}
    return dict(merged(config, layer) | whole | entries)
