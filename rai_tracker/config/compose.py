"""Composing the settings. Later layers win: packaged config, the user's, a preset, overrides, flags."""

import copy
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.singleton import Singleton
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rai_tracker.config.folders import PACKAGED_PRESETS, config_folders, options_of, yaml_files
from rai_tracker.config.options import GROUPS, WITH_DEFAULTS
from rai_tracker.config.overrides import dotted_keys, merged, nested, overridden, parsed_value
from rai_tracker.config.schema import Settings
from rai_tracker.config.validation import validated
from rai_tracker.errors import ConfigError, cause_of, suggestion
from rai_tracker.store.runs import FORMAT_VERSION

_INTERPOLATED = ("limits", "search", "scoring", "metric", "algorithm", "sampler", "params", "findings")


def compose(
    overrides: Sequence[str] = (),
    flags: Mapping[str, Any] | None = None,
    *,
    preset: str | Path | Mapping[str, Any] | None = None,
    config_dir: str | Path | None = None,
) -> Settings:
    """`flags` maps dotted keys to values, which are never parsed. `preset` may be a run's logged config."""
    folders = config_folders(config_dir)
    layers = [_read(file) for folder in reversed(folders) if (file := folder / "config.yaml").is_file()]
    if preset is not None:
        layers.append(copy.deepcopy(dict(preset)) if isinstance(preset, Mapping) else _read(_find(preset, folders)))
    choices = {group: choice for layer in layers for group, choice in _pop_choices(layer).items()}
    flags = dict(flags or {})
    asked, overrides = _split_choices(overrides, flags)
    config: dict[str, Any] = {}
    for option in WITH_DEFAULTS:
        config = merged(config, nested(option.key, list(option.default) if option.kind is tuple else option.default))
    config = merged(config, _groups_composed(choices | asked, folders))
    for layer in layers:
        if "objective" in asked:
            layer.get("objective", {}).pop("name", None)
        if "sampler" in asked:
            layer.pop("sampler", None)
        config = _with_logged(config, layer, asked) if "format" in layer else merged(config, layer)
    if layers[-1].get("format") and flags.get("algorithms", config["algorithms"]) != config["algorithms"]:
        config["params"] = {}  # They were the logged algorithm's.
    known_keys = dotted_keys(config)
    for override in overrides:
        config = overridden(config, override)
    config = _interpolated(config)
    for key, value in flags.items():
        config = merged(config, nested(key, value))
    return validated(config, known_keys)


def _read(file: Path) -> dict[str, Any]:
    try:
        content = (
            OmegaConf.to_container(OmegaConf.load(file)) if not _is_logged(file) else yaml.safe_load(file.read_bytes())
        )
    except (yaml.YAMLError, OmegaConfBaseException, OSError, UnicodeError) as error:
        raise ConfigError(f"{file} is not a YAML config: {cause_of(error)}") from None
    if not isinstance(content, dict):
        raise ConfigError(f"{file} must hold settings as `key: value`, as `rai-tracker config` prints them.")
    # A section whose keys were all deleted reads as null, and should change nothing.
    return {str(key): value for key, value in content.items() if value is not None or key in ("name", "algorithms")}


def _is_logged(file: Path) -> bool:
    # A logged config holds users' column names, such as `${`, which OmegaConf would try to parse.
    return any(line.startswith(b"format:") for line in file.read_bytes().splitlines())


def _find(preset: str | Path, folders: list[Path]) -> Path:
    if (file := Path(preset).expanduser()).is_file():
        return file
    places = [PACKAGED_PRESETS, *(folder / "sweeps" for folder in folders)]
    presets = {file.stem: file for place in places for file in yaml_files(place)}
    for name in (str(preset), str(preset).replace("-", "_")):
        if name in presets:
            return presets[name]
    raise ConfigError(f"--preset {preset} is neither a file nor a preset. {suggestion(str(preset), presets)}")


def _pop_choices(layer: dict[str, Any]) -> dict[str, str]:
    """A file chooses from a group in Hydra's defaults list, or for short as `scoring: thesis`."""
    entries = [entry for entry in layer.pop("defaults", None) or [] if entry != "_self_"]
    entries += [{group: layer.pop(group)} for group in GROUPS if isinstance(layer.get(group), str)]
    choices = {}
    for entry in entries:
        for key, choice in entry.items() if isinstance(entry, dict) else [(entry, None)]:
            if (group := key.removeprefix("override ").lstrip("/")) not in GROUPS:
                raise ConfigError(f"A defaults list names {key!r}, but can choose only {', '.join(GROUPS)}.")
            choices[group] = str(choice)
    return choices


def _split_choices(overrides: Sequence[str], flags: dict[str, Any]) -> tuple[dict[str, str], list[str]]:
    choices, others = {}, []
    for override in overrides:
        key, _, text = override.lstrip("+").partition("=")
        if key in GROUPS:
            choices[key] = text
        elif key in ("algorithm", "algorithms"):
            value = parsed_value(text)
            flags.setdefault("algorithms", value.split(",") if isinstance(value, str) else value)
        else:
            others.append(override)
    return choices | {group: flags.pop(group) for group in GROUPS if group in flags}, others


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
    try:
        with _private_hydra():
            ConfigStore.instance().store(name="rai_tracker", node=primary)
            return OmegaConf.to_container(hydra.compose("rai_tracker"))
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise ConfigError(f"The config in {folders[0]} cannot be composed: {cause_of(error)}") from None


@contextmanager
def _private_hydra() -> Iterator[None]:
    """The caller may be a Hydra application itself."""
    state = copy.deepcopy(Singleton.get_state())
    callers = dict(Singleton._instances)
    try:
        Singleton.set_state(state)
        GlobalHydra.instance().clear()
        with hydra.initialize(version_base="1.3"):
            yield
    finally:
        Singleton._instances = callers


def _with_logged(config: dict[str, Any], logged: dict[str, Any], asked: Mapping[str, str]) -> dict[str, Any]:
    """A logged config is complete, so it replaces definitions: merging would bring back what its author removed."""
    if not isinstance(logged["format"], int) or logged["format"] > FORMAT_VERSION:
        raise ConfigError(f"This config has format {logged['format']}, which needs a newer rai_tracker.")
    skipped = {"format", *asked, *(["metric"] if "scoring" in asked else [])}
    layer = {key: value for key, value in logged.items() if key not in skipped}
    whole = {key: layer.pop(key) for key in (*GROUPS, "params") if key in layer}
    entries = {key: config[key] | layer.pop(key) for key in ("algorithm", "metric") if key in layer}
    return merged(config, layer) | whole | entries


def _interpolated(config: dict[str, Any]) -> dict[str, Any]:
    """Resolve `${...}`, except in the sections that hold users' text."""
    sections = {key: config[key] for key in ("seed", *_INTERPOLATED) if key in config}
    if "${" not in str(sections):
        return config
    try:
        resolved: Any = OmegaConf.to_container(OmegaConf.create(sections), resolve=True)
    except OmegaConfBaseException as error:
        raise ConfigError(f"An interpolation in the config cannot be resolved: {cause_of(error)}") from None
    return config | resolved
