"""Config files and presets as the layers that they stand for, their defaults lists followed."""

import copy
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from logging import getLogger
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra.core.default_element import ConfigDefault, GroupDefault
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rai_tracker.config.folders import PACKAGED_PRESETS, options_of, yaml_files
from rai_tracker.config.interpolation import plain_values, resolved
from rai_tracker.config.isolation import own_hydra
from rai_tracker.config.options import GROUPS, WITH_DEFAULTS
from rai_tracker.config.overrides import NO_HYDRA_SETTINGS, nested
from rai_tracker.errors import ConfigError, cause_of, suggestion

logger = getLogger(__name__)
Layer = dict[str, Any]
"""Any part of the config. One that chooses from a group says so as `scoring: thesis`."""

PRESET_GROUPS = ("experiment", "sweeps")
_PACKAGE_HEADER = re.compile(rb"\A(?:\s*#.*\n)*?\s*#\s*@package\s+([\w.]+)")


@dataclass(frozen=True)
class Layers:
    folders: list[Path]
    within: tuple[Path, ...] = ()
    """The files whose defaults lists are being followed, the innermost last."""
    chosen: dict[str, list[Layer]] = field(default_factory=dict)
    """What each of the user's own groups has given so far. It is empty for `???`."""

    def of_folders(self) -> Iterator[Layer]:
        for folder in reversed(self.folders):
            if (file := folder / "config.yaml").is_file():
                yield from self._of_file(file)

    def of_preset(self, preset: str | Path | Mapping[str, Any]) -> Iterator[Layer]:
        if isinstance(preset, DictConfig):
            return self._of_content(plain_values(preset, keep_unknown=True), "The preset")
        if isinstance(preset, Mapping):
            return self._of_content(_plain_layer(preset), "The preset")
        if not isinstance(preset, str | Path):
            raise ConfigError(f"preset takes a name, a file or a mapping, but got a {type(preset).__name__}.")
        if (file := Path(preset).expanduser()).is_file():
            return self._of_file(file)
        presets = self.options("sweeps")
        if found := presets.get(str(preset)) or presets.get(str(preset).replace("-", "_")):
            return self._of_file(found)
        raise ConfigError(f"--preset {preset} is neither a file nor a preset. {suggestion(str(preset), presets)}")

    def of_option(self, group: str, option: str, package: str | None = None) -> Iterator[Layer]:
        """A file of a group of the user's own, such as `limits/strict.yaml` or `experiment/quick.yaml`."""
        options, given = self.options(group), self.chosen.setdefault(group, [])
        if option == MISSING:
            return iter(())
        if option not in options:
            hint = suggestion(option, options) or f"It would be {group}/{option}.yaml in your --config-dir."
            if group == "experiment":
                hint += " MLflow's experiment is set with --experiment."
            raise ConfigError(f"There is no {group} {option!r}. {hint}")
        header = _PACKAGE_HEADER.match(options[option].read_bytes())
        package = package or (header and header[1].decode()) or ("_global_" if group in PRESET_GROUPS else "_group_")
        key = package.replace("_group_", group.replace("/", ".")).removeprefix("_global_").lstrip(".")
        layers = list(self._of_file(options[option], key))
        given += layers
        return iter(layers)

    def withdraw(self, group: str) -> None:
        """In Hydra a new choice takes the place of the old one, of which no key remains."""
        for layer in self.chosen.pop(group, ()):
            layer.clear()

    def check_chosen(self) -> None:
        for group, layers in self.chosen.items():
            if not layers:
                raise ConfigError(
                    f"A defaults list has `{group}: ???`, so give {group}=NAME. {suggestion('', self.options(group))}"
                )

    def has_group(self, name: str) -> bool:
        """Whether the user's folder has files to choose from under this name. A single setting is never a group."""
        is_setting = any(option.key == name for option in WITH_DEFAULTS)
        return not is_setting and "." not in name and bool(options_of(name, self.folders[:-1]))

    def options(self, group: str) -> dict[str, Path]:
        """A file that is being read is none, so the user's `quick` can build on the packaged one."""
        places = [folder / group for folder in reversed(self.folders)]
        if group in PRESET_GROUPS:
            places = [PACKAGED_PRESETS, *(folder / "sweeps" for folder in self.folders), *places]
        if self.within and group not in PRESET_GROUPS:
            places.append(self.within[-1].parent / group)
        return self._files_in(places)

    def _files_in(self, places: list[Path]) -> dict[str, Path]:
        return {file.stem: file for place in places for file in yaml_files(place) if file.resolve() not in self.within}

    def _of_file(self, file: Path, package: str = "") -> Iterator[Layer]:
        return replace(self, within=(*self.within, file.resolve()))._of_content(_read(file), str(file), package)

    def _of_content(self, content: Layer, source: str, package: str = "") -> Iterator[Layer]:
        if "hydra" in content:
            _check_hydra_block(content.pop("hydra"), source)
        entries = _defaults_list(content.pop("defaults", None) or [], source)
        if not any(entry.is_self() for entry in entries):
            entries.append(ConfigDefault(path="_self_"))
        for entry in entries:
            if entry.is_self():
                yield nested(package, content) if package else content
            elif isinstance(entry, GroupDefault):
                if entry.override:
                    self.withdraw(str(entry.group).lstrip("/"))
                for option in entry.value if isinstance(entry.value, list) else filter(None, [entry.value]):
                    yield from self._of_entry(f"{entry.group}/{option}", entry, source, package)
            else:
                yield from self._of_entry(entry.path, entry, source, package)

    def _of_entry(self, path: str, entry: Any, source: str, package: str) -> Iterator[Layer]:
        group, _, option = resolved({"defaults": path})["defaults"].lstrip("/").removesuffix(".yaml").rpartition("/")
        is_ours = group in (*GROUPS, "algorithm", "metric")
        if group.partition("/")[0] == "hydra":
            _check_hydra_block({group.partition("/")[2]: option}, source)
        elif entry.optional and option not in (options_of(group, self.folders) if is_ours else self.options(group)):
            return
        elif is_ours and entry.package is not None:
            raise ConfigError(f"{source} moves {group} to @{entry.package}, but it has one place. Leave the @ out.")
        elif group == "metric":
            if option not in (metrics := options_of(group, self.folders)):  # They are all loaded as it is.
                raise ConfigError(f"There is no metric {option!r}. {suggestion(option, metrics)}")
        elif group == "algorithm":
            yield {"algorithms": entry.value if isinstance(getattr(entry, "value", None), list) else [option]}
        elif is_ours:
            yield {group: option}
        elif group:
            yield from self.of_option(group, option, entry.package)
        else:
            yield from self._of_neighbour(option, source, (entry.package or package).removeprefix("_global_"))

    def _of_neighbour(self, name: str, source: str, package: str) -> Iterator[Layer]:
        files = self.options("sweeps") | self._files_in(
            [*reversed(self.folders), *(f.parent for f in self.within[-1:])]
        )
        if name not in files:
            is_circle = any(file.stem == name for file in self.within)
            fault = "which leads back to it." if is_circle else f"which is no file or preset. {suggestion(name, files)}"
            raise ConfigError(f"{source} has {name!r} in its defaults list, {fault}")
        if files[name].resolve() not in (folder / "config.yaml" for folder in self.folders):  # Those lie beneath.
            yield from self._of_file(files[name], package)


def _plain_layer(value: Any) -> Any:
    if OmegaConf.is_config(value):
        return plain_values(value, keep_unknown=True)
    if isinstance(value, Mapping):
        return {key: _plain_layer(item) for key, item in value.items()}
    return copy.deepcopy(value)


def _read(file: Path) -> Layer:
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


def _defaults_list(defaults: Any, source: str) -> list[Any]:
    if not isinstance(defaults, list):
        raise ConfigError(f"{source} has `defaults: {defaults}`, which must be a list, as in [quick, _self_].")
    # Hydra takes one choice to an entry, and we have always taken several.
    entries = [one for e in defaults for one in ([{k: v} for k, v in e.items()] if isinstance(e, dict) else [e])]
    try:
        with own_hydra():
            return ConfigRepository(ConfigSearchPathImpl())._create_defaults_list(source, OmegaConf.create(entries))
    except (ValueError, AssertionError, OmegaConfBaseException) as error:
        raise ConfigError(f"{source} has a defaults list that Hydra cannot read: {cause_of(error)}") from None


def _check_hydra_block(block: Any, source: str) -> None:
    """Where Hydra writes and logs changes no result, so a file that a Hydra application shares still works."""
    if isinstance(block, dict) and (keys := sorted({"mode", "sweeper", "searchpath"} & set(block))):
        raise ConfigError(f"{source} sets hydra.{keys[0]}. {NO_HYDRA_SETTINGS}")
    logger.warning("%s has settings for `hydra`, which are left aside. %s", source, NO_HYDRA_SETTINGS)
