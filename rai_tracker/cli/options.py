"""Commands whose flags come from the declared settings, and turning a command line into a request."""

import os
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from rai_tracker.api.request import Request
from rai_tracker.config.options import OPTIONS, Option
from rai_tracker.config.schema import Settings

_SHORT = {"--multirun": ["-m"]}


def command(name: str, usage: str, summary: str) -> Callable[[Callable[..., Any]], click.Command]:
    """For a function of the request and the words of `usage`, among which Hydra overrides may stand anywhere."""
    declared = [option for option in OPTIONS if name in option.setting.commands]

    def decorate(function: Callable[..., Any]) -> click.Command:
        @wraps(function)
        def run(words: tuple[str, ...], **given: Any) -> Any:
            overrides = [
                word for word in words if _is_override(word) and ("TEXT" not in usage or _names_a_section(word))
            ]
            arguments = [word for word in words if word not in overrides]
            _check_count(arguments, "[FILE]" if usage == "FILE" else usage)  # A config may name the file.
            values = {option.keyword: _value(option, given.pop(option.keyword)) for option in declared}
            if usage in ("FILE", "[FILE]") and arguments:
                values["file"] = arguments.pop()
            return function(Request.of(values, overrides), *arguments, **given)

        words = click.Argument(["words"], nargs=-1, metavar=f"{usage} [KEY=VALUE]...".strip())
        return click.command(name, short_help=summary, params=[words, *map(_flag, declared)])(run)

    return decorate


def _flag(option: Option) -> click.Option:
    shown = option.default not in (None, (), {}) and option.kind is not bool
    return click.Option(
        [*_SHORT.get(option.flag, []), option.flag, option.keyword],
        type=option.kind if option.kind in (int, float, bool) else str,
        is_flag=option.kind is bool,
        default=None,
        multiple=option.kind in (tuple, dict),
        metavar=option.setting.flag.partition(" ")[2] or None,
        help=option.setting.about + f"  [default: {option.default}]" * shown,
    )


def _value(option: Option, given: Any) -> Any:
    return option.setting.parse(option.setting.flag, given) if option.setting.parse and given else given


def _check_count(arguments: list[str], usage: str) -> None:
    fewest, most = len(usage.partition("[")[0].split()), len(arguments if "..." in usage else usage.split())
    if not fewest <= len(arguments) <= most:
        fault = "Too few arguments" if len(arguments) < fewest else f"Unexpected argument {arguments[most]!r}"
        raise click.UsageError(f"{fault}. {click.get_current_context().get_usage()}")


def _is_override(word: str) -> bool:
    key = word.lstrip("+~").partition("=")[0]
    is_group = word.startswith(("+", "hydra/"))  # Otherwise a slash means a path, such as data/year=2024/.
    first, *rest = re.split("[.@/]" if is_group else "[.@]", key.replace("-", "_"))
    is_key = first.isidentifier() and all(part.isidentifier() or part.isdecimal() for part in rest)
    looks_so = ("=" in word or word.startswith("~")) and is_key
    return looks_so and not os.path.exists(word)  # noqa: PTH110 (Path raises on an override longer than a file name.)


def _names_a_section(word: str) -> bool:
    """As `tracking.store=x` does, and a segment's name such as `spend=low` does not."""
    section, dot, _ = word.lstrip("+~").partition("=")[0].partition(".")
    return bool(dot) and section in Settings.model_fields
