"""Hydra's multirun grammar: overrides that give several values, as one list of overrides for each combination."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from hydra.core.override_parser.types import RangeSweep

from rai_tracker.config.logged import masked
from rai_tracker.config.overrides import Override
from rai_tracker.errors import ConfigError, without_secrets

MOST_SWEEPS = 1000


@dataclass(frozen=True)
class Combination:
    overrides: list[str]
    values: dict[str, str]
    """What sets it apart, by key, as it may be shown."""

    @property
    def label(self) -> str:
        """For a name, as in `thesis-seed2`. It has no `=`, or it would be read as an override."""
        words = [v if v[:1].isalpha() else key.rpartition(".")[2] + v for key, v in self.values.items()]
        return "-".join(re.sub(r"[^\w.-]+", "_", word).strip("_") for word in words)

    def __str__(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.values.items())


def single_valued(overrides: Sequence[str]) -> list[str]:
    return [line for line in overrides if not _has_several(Override.of(line))]


def combinations(overrides: Sequence[str]) -> list[Combination]:
    """In Hydra's order: the last key changes fastest. Also as there, a key's last override is the one that counts."""
    given = [Override.of(line) for line in overrides]
    last = {override.key: override for override in given}
    given = [override for override in given if override is last[override.key] or not _has_several(override)]
    swept = {o.key: _values(o) for o in given if _has_several(o)}
    _check_count(prod(map(len, swept.values())))
    found = []
    for values in product(*swept.values()):
        chosen = dict(zip(swept, values, strict=True))
        lines = [f"{o.line.partition('=')[0]}={chosen[o.key]}" if _has_several(o) else o.line for o in given]
        shown = {key: masked({key.rpartition(".")[2]: text.strip("'\"")}).popitem()[1] for key, text in chosen.items()}
        found.append(Combination(lines, shown))
    return found


def _has_several(override: Override) -> bool:
    text = override.text or ""
    # Hydra's grammar refuses many column names and paths, such as `âge,sex`.
    is_list_of_texts = override.is_text and override.parsed is None and "," in text[1:] and not text.startswith("[")
    return not override.removes and (override.is_sweep or is_list_of_texts)


def _values(override: Override) -> list[str]:
    parsed, text, line = override.parsed, override.text or "", without_secrets(override.line)
    sweep = parsed and parsed.value()
    if parsed is None or (override.is_text and not re.search(r"['\"\[(]|\$\{", text)):
        values = [part.strip() for part in text.split(",")]  # As typed: Hydra would make 10 of a column named 010.
    elif not parsed.is_discrete_sweep():
        raise ConfigError(
            f"{line} has no values to go through. List them, or use range(START,STOP,STEP). "
            "A range to search within one sweep goes under algorithm.NAME.space."
        )
    else:
        if isinstance(sweep, RangeSweep) and sweep.start is not None and sweep.stop is not None:
            _check_count((sweep.stop - sweep.start) / sweep.step if sweep.step else float("inf"))
        values = list(parsed.sweep_string_iterator())
    if not values:
        raise ConfigError(f"{line} gives no value.")
    return list(dict.fromkeys(values))


def _check_count(count: float) -> None:
    if count > MOST_SWEEPS:
        raise ConfigError(f"--multirun would make {count:,.0f} sweeps, and takes {MOST_SWEEPS:,}. Give fewer values.")
