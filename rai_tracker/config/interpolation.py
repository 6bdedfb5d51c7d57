"""Resolving `${...}`, once every layer is in place."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import Any

from omegaconf import Container, OmegaConf
from omegaconf.errors import InterpolationKeyError, OmegaConfBaseException

from rai_tracker.config.hydra_calls import own_resolvers
from rai_tracker.errors import ConfigError, keep_secret, without_secrets

Place = tuple[Any, ...]
"""The keys and list positions that lead to a value."""

_VARIABLE = re.compile(r"\$\{\s*oc\.env\s*:\s*['\"]?(\w+)")
_SECRET_NAME = re.compile(
    r"PASSW|SECRET|TOKEN|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY|_(PW|PWD|PASS|AUTH)$", re.IGNORECASE
)
_PLAIN_VALUE = re.compile(r"[a-z_+-]*|[\d.e+-]+")
_ARGUMENTS = ("params", "algorithm", "metric", "sampler")


def literal(value: Any) -> Any:
    """Escaped, so that resolving gives it back."""
    return _with_texts(value, lambda _, text: re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def plain_values(config: Any, *, keep_unknown: bool = False) -> Any:
    """A caller's config object, resolved within the config that it is part of.

    With `keep_unknown`, what it leaves open is resolved last, as in a file; and so is all of one that stands alone.
    """
    unresolved = OmegaConf.to_container(config)
    if keep_unknown and config._get_parent() is None:
        return unresolved

    def value_of(place: Place, text: str) -> Any:
        try:
            return literal(_value_at(config, place)) if "${" in text else text
        except OmegaConfBaseException as error:
            if keep_unknown and isinstance(error, InterpolationKeyError):
                return text
            raise _unresolvable(error) from None

    with own_resolvers():
        values = _with_texts(unresolved, value_of)
    _keep_secrets(OmegaConf.to_container(config._get_root()), values if keep_unknown else {"params": values})
    return values


def resolved(config: dict[str, Any]) -> dict[str, Any]:
    if not any("${" in text for text in _texts(config)):
        return config
    try:
        with own_resolvers():
            values: Any = OmegaConf.to_container(OmegaConf.create(config, flags={"allow_objects": True}), resolve=True)
    except OmegaConfBaseException as error:
        raise _unresolvable(error) from None
    _keep_secrets(config, values)
    return dict(values)


def _value_at(tree: Any, place: Place) -> Any:
    value = reduce(getitem, place, tree)
    return OmegaConf.to_container(value, resolve=True) if isinstance(value, Container) else value


def _unresolvable(error: OmegaConfBaseException) -> ConfigError:
    hint = (
        "${hydra:...} exists only inside a Hydra application; the working folder is ${oc.env:PWD}"
        if "HydraConfig was not set" in str(error)
        else r"To mean the text itself, write \${"
    )
    reason = str(error).splitlines()[0].rstrip(".")
    return ConfigError(without_secrets(f"{error.full_key} cannot be resolved: {reason}. {hint}."))


def _keep_secrets(unresolved: Any, values: Mapping[str, Any]) -> None:
    """A variable is a secret if its name says so, or if it gives an argument that is no word, number or path."""
    arguments = [text for section in _ARGUMENTS for text in _texts(values.get(section))]
    for name in {name for text in _texts(unresolved) for name in _VARIABLE.findall(text)}:
        value = os.environ.get(name, "")
        is_plain = _PLAIN_VALUE.fullmatch(value) or os.path.exists(value)  # noqa: PTH110 (Path raises on long text.)
        if _SECRET_NAME.search(name) or (not is_plain and any(value in argument for argument in arguments)):
            keep_secret(name)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _with_texts(value: Any, change: Callable[[Place, str], Any], place: Place = ()) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(item, change, (*place, key)) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_with_texts(item, change, (*place, at)) for at, item in enumerate(value))
    return change(place, value) if isinstance(value, str) else value
