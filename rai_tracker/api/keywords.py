"""Gives a Python function the declared settings of its command as real, documented keywords."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from os import PathLike
from typing import Any, TypeVar, cast

from rai_tracker.api.request import Request
from rai_tracker.config.options import OPTIONS, Option
from rai_tracker.data.columns.given import holds_values, sensitive_columns
from rai_tracker.data.files.demo import demo_table
from rai_tracker.data.files.sources import read_table, rereadable
from rai_tracker.errors import ConfigError, suggestion

F = TypeVar("F", bound=Callable[..., Any])
_SINGULAR = {"algorithm": "algorithms", "feature": "features", "param": "params"}
_ACCEPTED: dict[type, Any] = {tuple: str | Sequence[Any], dict: Mapping[Any, Any], object: Any}


def with_settings(function: F) -> F:
    """For a function that is named after its command and takes `**options`."""
    name, signature = function.__name__, inspect.signature(function)
    declared = [option for option in OPTIONS if name in option.functions and option.keyword not in signature.parameters]
    known = [*list(signature.parameters)[:-1], *(option.keyword for option in declared)]

    @wraps(function)
    def call(*arguments: Any, **given: Any) -> Any:
        given = {_SINGULAR.get(keyword, keyword): value for keyword, value in given.items()}
        if keyword := min(given.keys() - known, default=None):
            raise ConfigError(f"{name}() has no use for {keyword}=. {suggestion(keyword, known)}")
        return function(*arguments, **given)

    *own, _options = signature.parameters.values()
    call.__signature__ = signature.replace(parameters=[*own, *map(_parameter, declared)])  # type: ignore[attr-defined]
    entries = [f"{option.keyword}\n    {option.setting.about}" for option in declared]
    call.__doc__ = "\n".join(
        [inspect.getdoc(function) or "", "overrides\n    Hydra overrides, as KEY=VALUE.", *entries]
    )
    return cast(F, call)


def _parameter(option: Option) -> inspect.Parameter:
    is_path = option.setting.flag.endswith(("FILE", "DIR"))
    accepted = str | PathLike[str] if is_path else _ACCEPTED.get(option.kind, option.kind)
    return inspect.Parameter(option.keyword, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=accepted | None)


def request_of(data: Any, overrides: Sequence[str], options: dict[str, Any]) -> Request:
    given = dict(options)
    if isinstance(data, str | PathLike):
        given["file"], data = data, None
    values = given.pop("sensitive") if holds_values(given.get("sensitive")) else None
    request = Request.of(given, [overrides] if isinstance(overrides, str) else overrides, rereadable(data))
    return request if values is None else _with_sensitive_values(request, values)


def _with_sensitive_values(request: Request, values: Any) -> Request:
    """The config gets only their names, so that no value is ever logged with it."""
    from rai_tracker.config.multirun import single_valued  # Hydra is slow to import.

    options = replace(request, overrides=single_valued(request.overrides)).settings.data
    source = request.data if request.data is not None else options.file or demo_table()
    names, added = sensitive_columns(values, read_table(source, options))
    return replace(request.with_flags({"data.sensitive": names}), added_columns=added)
