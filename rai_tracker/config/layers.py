"""Config files and presets as the layers that they stand for."""

import copy
from collections.abc import Iterator, Mapping
from logging import getLogger
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rai_tracker.config.folders import PRESET_GROUPS, options_of, presets_in, yaml_files
from rai_tracker.config.interpolation import plain_values
from rai_tracker.config.options import GROUPS
from rai_tracker.config.overrides import NO_HYDRA_SETTINGS
from rai_tracker.errors import ConfigError, cause_of, suggestion

logger = getLogger(__name__)


class Choice(NamedTuple):
    """A file of a group, such as `scoring: thesis`. As in Hydra, only a group's last choice counts."""

    group: str
    option: str | None


Layer = dict[str, Any] | Choice


def folder_layers(folders: list[Path]) -> Iterator[Layer]:
    for folder in reversed(folders):
        if (file := folder / "config.yaml").is_file():
            yield from _layers(_read(file), folders, (file,))


def preset_layers(preset: str | Path | Mapping[str, Any], folders: list[Path]) -> Iterator[Layer]:
    if isinstance(preset, Mapping):
        return _layers(_plain(preset), folders, ())
    if not isinstance(preset, str | Path):
        raise ConfigError(f"preset takes a name, a file or a mapping, but got a {type(preset).__name__}.")
    if not (file := Path(preset).expanduser()).is_file():
        presets = {file.stem: file for file in presets_in(folders)}
        if not (found := presets.get(str(preset)) or presets.get(str(preset).replace("-", "_"))):
            raise ConfigError(f"--preset {preset} is neither a file nor a preset. {suggestion(str(preset), presets)}")
        file = found
    return _layers(_read(file), folders, (file.resolve(),))


def _layers(content: dict[str, Any], folders: list[Path], within: tuple[Path, ...]) -> Iterator[Layer]:
    """`within` holds the files whose defaults lists led here, this one last."""
    source = within[-1] if within else "The preset"
    if content.pop("hydra", None):
        logger.warning("%s has settings for `hydra`, which are left aside. %s", source, NO_HYDRA_SETTINGS)
    if not isinstance(defaults := content.pop("defaults", None) or [], list):
        raise ConfigError(f"{source} has `defaults: {defaults}`, which must be a list, as in [quick, _self_].")
    for entry in defaults if "_self_" in defaults else [*defaults, "_self_"]:
        if entry == "_self_":
            yield from (Choice(group, content.pop(group)) for group in GROUPS if isinstance(content.get(group), str))
            yield content
        elif not isinstance(entry, dict):
            yield from _built_on(Path(str(entry)).stem, folders, within)
        else:
            for key, option in entry.items():
                yield from _chosen(key, option, folders, within)


def _chosen(key: str, option: Any, folders: list[Path], within: tuple[Path, ...]) -> Iterator[Layer]:
    """An entry of a defaults list such as `scoring: thesis`, `override /limits: strict` or `optional local: mine`."""
    keywords, _, group = str(key).replace(" /", " ").lstrip("/").rpartition(" ")
    is_absent = "optional" in keywords and option not in options_of(group, folders)
    if is_absent or option is None or group == "metric" or group.startswith("hydra/"):  # Every metric is loaded.
        return
    if group in PRESET_GROUPS:
        yield from _built_on(str(option), folders, within)
    else:
        yield {"algorithms": option} if group == "algorithm" else Choice(group, option)


def _built_on(name: str, folders: list[Path], within: tuple[Path, ...]) -> Iterator[Layer]:
    """A file that is being read is passed by, so the user's `quick` can build on the packaged one."""
    beside = yaml_files(within[-1].parent) if within else []
    files = {file.stem: file for file in (*presets_in(folders), *beside) if file.resolve() not in within}
    if name in files:
        yield from _layers(_read(files[name]), folders, (*within, files[name].resolve()))
    elif name != "config":  # It lies beneath every preset.
        source = within[-1] if within else "The preset"
        raise ConfigError(f"{source} builds on {name!r}, which is no other file or preset. {suggestion(name, files)}")


def _plain(value: Any, section: str = "") -> Any:
    if OmegaConf.is_config(value):  # One that stands alone is resolved last, as a file is.
        return OmegaConf.to_container(value) if value._get_parent() is None else plain_values(value, section)
    return (
        {k: _plain(v, section or k) for k, v in value.items()} if isinstance(value, Mapping) else copy.deepcopy(value)
    )


def _read(file: Path) -> dict[str, Any]:
    try:
        # A logged config holds users' column names, such as `${`, which OmegaConf would try to parse.
        is_logged = any(line.startswith(b"format:") for line in file.read_bytes().splitlines())
        content = yaml.safe_load(file.read_bytes()) if is_logged else OmegaConf.to_container(OmegaConf.load(file))
    except (yaml.YAMLError, OmegaConfBaseException, OSError, UnicodeError) as error:
        raise ConfigError(f"{file} is not a YAML config: {cause_of(error)}") from None
    if not isinstance(content, dict):
        raise ConfigError(f"{file} must hold settings as `key: value`, as `rai-tracker config` prints them.")
    # A section whose keys were all deleted reads as null, and should change nothing.
    return {str(key): value for key, value in content.items() if value is not None or key in ("name", "algorithms")}
