"""Composing the settings. Later layers win: packaged config, the user's, a preset, overrides, flags."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rai_tracker.config.folders import config_folders, options_of, yaml_files
from rai_tracker.config.interpolation import literal, plain_values, resolved
from rai_tracker.config.isolation import hydras_stored_configs, own_hydra
from rai_tracker.config.layers import PRESET_GROUPS, Layer, Layers
from rai_tracker.config.mandatory import check_given, pop_mandatory
from rai_tracker.config.options import GROUPS, WITH_DEFAULTS
from rai_tracker.config.overrides import Override, dotted_keys, merged, nested, overridden
from rai_tracker.config.schema import Settings
from rai_tracker.config.validation import validated
from rai_tracker.errors import ConfigError, cause_of, suggestion
from rai_tracker.store.runs import FORMAT_VERSION


def compose(
    overrides: Sequence[str] = (),
    flags: Mapping[str, Any] | None = None,
    *,
    preset: str | Path | Mapping[str, Any] | None = None,
    config_dir: str | Path | None = None,
) -> Settings:
    """`flags` maps dotted keys to values, which are never parsed. `preset` may be a run's logged config."""
    folders = config_folders(config_dir)
    files = Layers(folders)
    layers = [*files.of_folders(), *([] if preset is None else files.of_preset(preset))]
    flags = {key: plain_values(v) if OmegaConf.is_config(v) else literal(v) for key, v in (flags or {}).items()}
    asked, added, changes = _sorted_out([Override.of(line) for line in overrides], flags, files)
    layers += added
    files.check_chosen()
    choices = [_pop_choices(layer) for layer in layers]
    mandatory = [key for layer in layers if "format" not in layer for key in pop_mandatory(layer)]
    check_given(mandatory, layers, changes, flags)
    config: dict[str, Any] = {}
    for option in WITH_DEFAULTS:
        default = list(option.default) if isinstance(option.default, tuple) else option.default
        config = merged(config, nested(option.key, default))
    config = merged(config, _groups_composed(resolved(_last_of([*choices, asked])), folders))
    typed = {"data", *(change.key for change in changes if change.is_text)}
    for at, layer in enumerate(layers):
        if "objective" in asked:
            layer.get("objective", {}).pop("name", None)
        if "sampler" in asked:
            layer.pop("sampler", None)
        if "format" in layer:
            config = _with_logged(config, layer, _last_of([*choices[at + 1 :], asked]))
            typed |= set(layer)
        else:
            config = merged(config, layer)
    has_logged = any("format" in layer for layer in layers)
    if has_logged and flags.get("algorithms", config["algorithms"]) != config["algorithms"]:
        config["params"] = {}  # They were the logged algorithm's.
    known_keys = dotted_keys(config)
    for change in changes:
        config = overridden(config, change)
    for key, value in flags.items():
        config = merged(config, nested(key, value))
    return validated(resolved(config, typed), known_keys)


def _pop_choices(layer: Layer) -> dict[str, str]:
    return {group: layer.pop(group) for group in GROUPS if isinstance(layer.get(group), str)}


def _last_of(choices: Sequence[Mapping[str, str]]) -> dict[str, str]:
    return {group: choice for made in choices for group, choice in made.items()}


def _sorted_out(
    overrides: Sequence[Override], flags: dict[str, Any], files: Layers
) -> tuple[dict[str, str], list[Layer], list[Override]]:
    """The choices from our groups, the layers chosen from the user's, and the changes to single keys."""
    choices: dict[str, str] = {}
    added: list[Layer] = []
    changes = []
    algorithms = {}
    for override in overrides:
        key = override.key
        if override.removes and key in files.chosen:
            files.withdraw(key)
        elif override.removes or isinstance(override.value, dict):
            changes.append(override)
        elif key in ("algorithm", "algorithms"):
            algorithms["algorithms"] = override.names
        elif key in GROUPS:
            if len(override.names) != 1:
                raise ConfigError(
                    f"{override.line} must choose one {key}. {suggestion('', options_of(key, files.folders))}"
                )
            [choices[key]] = override.names
        elif files.has_group(key) or (override.adds and key in PRESET_GROUPS):
            if not override.adds:
                files.withdraw(key)
            added += [layer for name in override.names for layer in files.of_option(key, name)]
        else:
            changes.append(override)
    flags |= algorithms | flags
    return choices | {group: flags.pop(group) for group in GROUPS if isinstance(flags.get(group), str)}, added, changes


def _groups_composed(choices: dict[str, str], folders: list[Path]) -> dict[str, Any]:
    # Any score can be the objective, with no file of its own.
    by_name = choices["objective"] not in options_of("objective", folders)
    files = choices | {"objective": "rai"} if by_name else choices
    for group, choice in files.items():
        if choice not in (options := options_of(group, folders)):
            raise ConfigError(f"There is no {group} {choice!r}. {suggestion(choice, options)}")
    groups = [group for folder in folders for group in sorted(folder.glob("*/"))]
    contents = tuple((file, file.read_bytes()) for group in groups for file in yaml_files(group))
    config = copy.deepcopy(_hydra_composed(tuple(files.items()), tuple(folders), contents))
    return merged(config, {"objective": {"name": choices["objective"]}}) if by_name else config


@lru_cache(maxsize=16)
def _hydra_composed(choices: tuple[tuple[str, str], ...], folders: tuple[Path, ...], _contents: Hashable) -> Any:
    """Remembered until a file changes, as composing takes longer than scoring a small table."""
    primary = {
        "defaults": [
            *({group: options_of(group, folders)} for group in ("algorithm", "metric")),
            *({group: choice} for group, choice in choices),
            "_self_",
        ],
        "hydra": {"searchpath": [f"file://{folder}".replace("${", r"\${") for folder in folders]},
    }
    stored = hydras_stored_configs()
    try:
        with own_hydra():
            ConfigStore.instance().repo = stored
            ConfigStore.instance().store(name="rai_tracker", node=primary)
            # `hydra.initialize` would look for its caller in every loaded module.
            with hydra.initialize_config_module("hydra.conf", version_base="1.3"):
                return OmegaConf.to_container(hydra.compose("rai_tracker"))
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise ConfigError(f"The config in {folders[0]} cannot be composed: {cause_of(error)}") from None


def _with_logged(config: dict[str, Any], logged: dict[str, Any], asked: Mapping[str, str]) -> dict[str, Any]:
    """A logged config is complete, so it replaces definitions: merging would bring back what its author removed."""
    if not isinstance(logged["format"], int) or logged["format"] > FORMAT_VERSION:
        raise ConfigError(f"This config has format {logged['format']}, which needs a newer rai_tracker.")
    skipped = {"format", *asked, *(["metric"] if "scoring" in asked else [])}
    layer = {key: value for key, value in logged.items() if key not in skipped}
    layer |= {key: literal(layer[key]) for key in ("data", "evaluate") if key in layer}  # Columns and paths.
    if isinstance(layer.get("data"), dict):
        layer["data"].pop("legacy_reading", None)  # Release 2 logged it.
    if isinstance(layer.get("search"), dict):
        layer["search"] = {"pick": "score"} | layer["search"]  # The only rule of the release that did not log it.
    whole = {key: layer.pop(key) for key in (*GROUPS, "params") if key in layer}
    entries = {key: config[key] | layer.pop(key) for key in ("algorithm", "metric") if key in layer}
    return merged(config, layer) | whole | entries
