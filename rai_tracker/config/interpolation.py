"""Resolving `${...}`, once every layer is in place."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import InterpolationKeyError, OmegaConfBaseException

from rai_tracker.config.hydra_calls import own_resolvers
from rai_tracker.config.values import Place, leaves, with_texts
from rai_tracker.errors import SECRET_VARIABLES, ConfigError, without_secrets

_VARIABLE = re.compile(r"\$\{\s*oc\.env\s*:\s*['\"]?(\w+)")
_SECRET_NAME = re.compile(
    r"PASSW|SECRET|TOKEN|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY|_(PW|PWD|PASS|AUTH)$", re.IGNORECASE
)
_PLAIN_VALUE = re.compile(r"[a-z_+-]*|[\d.e+-]+")
_ARGUMENTS = ("params", "algorithm", "metric", "sampler")


def literal(value: Any) -> Any:
    """Escaped, so that resolving gives it back."""
    return with_texts(value, lambda _, text: re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def plain_values(config: Any, section: str = "") -> Any:
    """A caller's config object, resolved within the config that it is part of. What that lacks is resolved last."""

    def value_of(place: Place, text: str) -> Any:
        try:
            value = reduce(getitem, place, config) if "${" in text else text
            return literal(OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value)
        except InterpolationKeyError:
            return text

    with _resolving():
        values = with_texts(OmegaConf.to_container(config), value_of)
    _keep_secrets(OmegaConf.to_container(config._get_root()), {section: values} if section else values)
    return values


def resolved(config: dict[str, Any]) -> dict[str, Any]:
    if not any("${" in text for text in _texts(config)):
        return config
    with _resolving():
        values: Any = OmegaConf.to_container(OmegaConf.create(config, flags={"allow_objects": True}), resolve=True)
    _keep_secrets(config, values)
    return dict(values)


@contextmanager
def _resolving() -> Iterator[None]:
    try:
        with own_resolvers():
            yield
    except OmegaConfBaseException as error:
        hint = (
            "${hydra:...} exists only inside a Hydra application; the working folder is ${oc.env:PWD}"
            if "HydraConfig was not set" in str(error)
            else r"To mean the text itself, write \${"
        )
        reason = str(error).splitlines()[0].rstrip(".")
        raise ConfigError(without_secrets(f"{error.full_key} cannot be resolved: {reason}. {hint}.")) from None


def _keep_secrets(unresolved: Any, values: Mapping[str, Any]) -> None:
    """A variable is a secret if its name says so, or if it gives an argument that is no word, number or path."""
    arguments = [text for section in _ARGUMENTS for text in _texts(values.get(section))]
    for name in {name for text in _texts(unresolved) for name in _VARIABLE.findall(text)}:
        value = os.environ.get(name, "")
        is_plain = _PLAIN_VALUE.fullmatch(value) or os.path.exists(value)  # noqa: PTH110 (Path raises on long text.)
        if _SECRET_NAME.search(name) or (not is_plain and any(value in argument for argument in arguments)):
            SECRET_VARIABLES.add(name)


def _texts(value: Any) -> list[str]:
    return [leaf for _, leaf in leaves(value) if isinstance(leaf, str)]
