"""How a setting is declared: one annotated field gives its config key, its default, its flag and its keyword."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator

from rai_tracker.errors import ConfigError, without_secrets

FITTING = ("sweep", "evaluate")
TABLE = (*FITTING, "inspect")
READING = (*TABLE, "predict")
REFITTING = ("evaluate", "predict", "export", "name", "register")
TRACKED = (*FITTING, "compare", "history", "gate", "report", "predict", "export", "name", "register", "sync", "ui")
EVERY = (*TRACKED, "inspect", "config")

Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else () if v is None else [v])
]


@dataclass(frozen=True)
class Setting:
    about: str
    flag: str = ""
    """With its placeholder, as in `--drop COL`."""
    commands: tuple[str, ...] = ()
    _: KW_ONLY
    functions: tuple[str, ...] | None = None
    """The Python functions that take it, where they are not those commands."""
    keyword: str | None = None
    """Where it is not the flag's name."""
    parse: Callable[[str, Sequence[str]], Any] | None = None
    """From the flag and the texts of its repeats to the value."""


def split_pair(flag: str, text: str, position: int) -> tuple[str, str]:
    if position < 1:
        name, _, form = flag.partition(" ")
        raise ConfigError(f"{name} takes {form}, but got {without_secrets(text)!r}.")
    return text[:position], text[position + 1 :]


def column_pairs(flag: str, texts: Sequence[str]) -> dict[str, str]:
    """COL=VALUE arguments. A column's name may hold any character."""
    return dict(split_pair(flag, text, text.rfind("=")) for text in texts)
