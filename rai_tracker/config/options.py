"""The declared settings as flags and keywords, and those as config keys."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from os import PathLike, fspath
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from rai_tracker.config.schema import Settings
from rai_tracker.errors import ConfigError
from rai_tracker.setting import EVERY, FITTING, TABLE, Setting


@dataclass(frozen=True)
class Option:
    key: str
    setting: Setting
    kind: type = str
    default: Any = None

    @property
    def flag(self) -> str:
        return self.setting.flag.partition(" ")[0]

    @property
    def keyword(self) -> str:
        return self.setting.keyword or self.flag[2:].replace("-", "_") or self.key.rpartition(".")[2]

    @property
    def functions(self) -> tuple[str, ...]:
        return self.setting.commands if self.setting.functions is None else self.setting.functions


def _declared(section: type, prefix: str = "") -> Iterator[Option]:
    is_model = issubclass(section, BaseModel)
    defaults = {n: f.default for n, f in section.model_fields.items() if not f.is_required()} if is_model else {}  # type: ignore[attr-defined]
    for name, hint in get_type_hints(section, include_extras=True).items():
        if is_model and name not in section.model_fields:  # type: ignore[attr-defined]
            continue
        setting = next((note for note in get_args(hint) if isinstance(note, Setting)), None)
        kind = _bare(hint)
        is_section = is_dataclass(kind) or issubclass(kind, BaseModel)
        default = defaults.get(name, getattr(section, name, {} if kind is dict else None))
        if setting or not is_section:
            yield Option(prefix + name, setting or Setting(""), str if is_section else kind, default)
        if is_section:
            yield from _declared(kind, f"{prefix}{name}.")


def _bare(hint: Any) -> type:
    while get_origin(hint) in (Annotated, Union, UnionType):
        hint = get_args(hint)[0]
    return origin if isinstance(origin := get_origin(hint) or hint, type) else str


DECLARED = tuple(_declared(Settings))
OPTIONS = (
    *(option for option in DECLARED if option.flag or option.functions),
    # These are short for no single key.
    Option(
        "", Setting("The allowed numbers of clusters.", "--clusters N|LOW-HIGH", (*FITTING, "compare")), object, "2-20"
    ),
    Option(
        "",
        Setting(
            "A preset's name, or a YAML file of settings.", "--preset NAME_OR_YAML", (*TABLE, "config"), functions=EVERY
        ),
        object,
    ),
    Option("", Setting("A folder with your own config, algorithms and metrics.", "--config-dir DIR", EVERY)),
)
KEYS = {option.keyword: option.key for option in OPTIONS if option.key}
GROUPS = ("scoring", "objective", "sampler")
WITH_DEFAULTS = [o for o in DECLARED if o.key.partition(".")[0] not in (*GROUPS, "algorithm", "metric")]
"""The others get their values from the files of their group."""


def as_keys(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, under their config keys."""
    keyed = {}
    for name, value in options.items():
        value = _plain(value)
        if value is None or (isinstance(value, list | Mapping) and not value):
            continue
        if name == "clusters":
            keyed["limits.min_clusters"], keyed["limits.max_clusters"] = _cluster_range(value)
        else:
            keyed[KEYS[name]] = value
    return keyed


def _cluster_range(value: Any) -> tuple[int, int]:
    counts = value if isinstance(value, list) else [value]
    is_range = isinstance(counts[0], int) and counts == list(range(counts[0], counts[0] + len(counts)))
    ends = [counts[0], counts[-1]] if is_range else counts  # So [2, 4, 8] is refused, and not taken for 2-8.
    if not (found := re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", "-".join(map(str, ends)))):
        raise ConfigError(f"--clusters takes a count such as 4 or a range such as 3-8, but got {value!r}.")
    return int(found[1]), int(found[2] or found[1])


def _plain(value: Any) -> Any:
    """Paths as text, and NumPy's and pandas' values as Python's. A DictConfig is resolved with the rest."""
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, Mapping) and type(value).__module__.startswith("omegaconf."):
        return value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value
