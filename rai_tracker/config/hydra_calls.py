"""Hydra's composing and parsing. It keeps its state in globals, and the caller may be a Hydra application itself."""

import copy
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.singleton import Singleton
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import OmegaConfBaseException

from rai_tracker.errors import ConfigError, cause_of


def composed(choices: Mapping[str, str | tuple[str, ...]], folders: list[Path]) -> dict[str, Any]:
    """The chosen files of each group, as Hydra composes them from these folders."""
    groups = [group for folder in folders for group in sorted(folder.glob("*/"))]
    contents = tuple((file, file.read_bytes()) for group in groups for file in sorted(group.glob("[!.]*.yaml")))
    return dict(copy.deepcopy(_composed(tuple(choices.items()), tuple(folders), contents)))


@lru_cache(maxsize=16)
def _composed(choices: tuple[tuple[str, Any], ...], folders: tuple[Path, ...], _contents: Hashable) -> Any:
    """Remembered until a file changes, as composing takes longer than scoring a small table."""
    primary = {
        "defaults": [*({group: choice} for group, choice in choices), "_self_"],
        "hydra": {"searchpath": [f"file://{folder}".replace("${", r"\${") for folder in folders]},
    }
    # Without the caller's stored configs, which may have groups named as ours are.
    stored = {name: ConfigStore.instance().repo[name] for name in ("hydra", "_dummy_empty_config_.yaml")}
    try:
        with _own_hydra():
            ConfigStore.instance().repo = copy.deepcopy(stored)
            ConfigStore.instance().store(name="rai_tracker", node=primary)
            # `hydra.initialize` would look for its caller in every loaded module.
            with hydra.initialize_config_module("hydra.conf", version_base="1.3"):
                return OmegaConf.to_container(hydra.compose("rai_tracker"))
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise ConfigError(f"The config in {folders[0]} cannot be composed: {cause_of(error)}") from None


def parsed(value: str) -> Override | None:
    """The right side of an override; None where Hydra's grammar refuses it."""
    try:
        with _own_hydra():
            return OverridesParser.create().parse_override(f"key={'null' if value == 'None' else value}")
    except HydraException:
        return None


@contextmanager
def own_resolvers() -> Iterator[None]:
    """The caller's resolvers, and beneath them Hydra's, such as `now`."""
    callers = BaseContainer._resolvers
    BaseContainer._resolvers = {}
    try:
        setup_globals()
        BaseContainer._resolvers |= callers
        yield
    finally:
        BaseContainer._resolvers = callers


@contextmanager
def _own_hydra() -> Iterator[None]:
    callers = Singleton._instances
    Singleton._instances = {}
    try:
        hydra.version.setbase("1.3")
        with own_resolvers():
            yield
    finally:
        Singleton._instances = callers
