"""Hydra keeps its state in globals, and the caller may be a Hydra application itself."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

from hydra import version
from hydra.core.config_store import ConfigStore
from hydra.core.singleton import Singleton
from hydra.core.utils import setup_globals
from omegaconf.basecontainer import BaseContainer

_HYDRAS_OWN = ("hydra", "_dummy_empty_config_.yaml")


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
def own_hydra() -> Iterator[None]:
    """A Hydra that has not been used yet."""
    callers = Singleton._instances
    Singleton._instances = {}
    try:
        version.setbase("1.3")
        with own_resolvers():
            yield
    finally:
        Singleton._instances = callers


def hydras_stored_configs() -> dict[str, object]:
    """Without the caller's, which may have groups named as ours are."""
    return {name: copy.deepcopy(node) for name, node in ConfigStore.instance().repo.items() if name in _HYDRAS_OWN}
