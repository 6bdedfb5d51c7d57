"""Where the packaged config lives, and how a user gets a copy."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from rai_tracker.config.options import WITH_DEFAULTS
from rai_tracker.errors import ConfigError

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds these folders inside the package; a checkout holds them beside it.
_HOME = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent
PACKAGED_CONF = _HOME / "conf"
PACKAGED_PRESETS = _HOME / "sweeps"
PRESET_GROUPS = ("sweeps", "experiment")
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SUBFOLDERS = ("algorithm", "metric", "objective", "sampler", "scoring", "sweeps")


def config_folders(config_dir: str | Path | None) -> list[Path]:
    """The user's folder first, so that its files win."""
    if config_dir is None:
        return [PACKAGED_CONF]
    folder = Path(config_dir).expanduser().resolve()
    if not folder.is_dir():
        raise ConfigError(
            f"--config-dir {config_dir} is not a folder. Create one with `rai-tracker config --init DIR`."
        )
    for pattern in ("config.yml", *(f"{part}/[!.]*.yml" for part in _SUBFOLDERS)):
        if file := min(folder.glob(pattern), default=None):
            raise ConfigError(f"{file} would be ignored, as Hydra reads only .yaml files. Rename it {file.stem}.yaml.")
    return [folder, PACKAGED_CONF]


def yaml_files(folder: Path) -> list[Path]:
    """Without the hidden companions that macOS and editors leave beside them."""
    return sorted(folder.glob("[!.]*.yaml"))


def options_of(group: str, folders: Iterable[Path]) -> list[str]:
    return sorted({file.stem for folder in folders for file in yaml_files(folder / group)})


def metrics_without_yaml(folders: list[Path]) -> dict[str, dict[str, str]]:
    """`even_sizes.py` with a class `EvenSizes` is the metric `even_sizes`: among ours, or in a folder's `metric/`.

    The files are only read, as to import them all would slow every command.
    """
    packages = [("rai_tracker.metrics", _PACKAGE / "metrics"), *(("metric", folder / "metric") for folder in folders)]
    found = {}
    for package, folder in packages:
        for file in sorted(folder.glob("[!._]*.py")):
            name = file.stem.title().replace("_", "")
            if re.search(rf"^class {re.escape(name)}\(".encode(), file.read_bytes(), re.MULTILINE):
                found[file.stem] = {"_target_": f"{package}.{file.stem}.{name}"}
    return found


def packaged_entries(group: str, besides: Collection[str]) -> dict[str, Any]:
    """Our algorithms or metrics. They are plain YAML, which Hydra would take a third of a second to compose."""
    files = [file for file in yaml_files(PACKAGED_CONF / group) if file.stem not in besides]
    return yaml.load(b"\n".join(file.read_bytes() for file in files), _Loader) or {}


def presets_in(folders: list[Path]) -> list[Path]:
    """The packaged ones first. Of two with one name, the later one is meant."""
    places = [PACKAGED_PRESETS, *(folder / group for group in PRESET_GROUPS for folder in reversed(folders))]
    return [file for place in places for file in yaml_files(place)]


def write_editable_copy(target: Path) -> list[Path]:
    copies = {target / file.relative_to(PACKAGED_CONF): file for file in PACKAGED_CONF.rglob("*.yaml")}
    copies |= {target / "sweeps" / file.name: file for file in PACKAGED_PRESETS.glob("*.yaml")}
    if taken := sorted(copy for copy in copies if copy.exists()):
        raise ConfigError(f"{taken[0]} exists already, and --init overwrites nothing. Choose an empty folder.")
    for copy, file in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    with (target / "config.yaml").open("a", encoding="utf-8") as config:
        config.writelines(_explained_defaults())
    return sorted(copies)


def _explained_defaults() -> Iterator[str]:
    """The packaged config.yaml ends inside its `search` section, so that one comes first."""
    current = "search"
    for option in sorted(WITH_DEFAULTS, key=lambda option: not option.key.startswith("search.")):
        section, _, name = option.key.rpartition(".")
        if section != current:
            yield f"\n{section}:\n" if section else "\n"
            current = section
        if option.key != "search.algorithms":
            comment = f"  # {option.setting.about}" if option.setting.about else ""
            yield f"{'  ' * bool(section)}{name}: {json.dumps(option.default)}{comment}\n"
