"""One named sweep for each combination of values."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rai_tracker.api.request import Observer, Request
from rai_tracker.api.sweeping import run_sweep, sweep_setup
from rai_tracker.comparison.references import check_name
from rai_tracker.config.logged import logged_config
from rai_tracker.config.multirun import Combination, combinations, single_valued
from rai_tracker.errors import ConfigError, RaiTrackerError
from rai_tracker.evaluation.identity import digest
from rai_tracker.store.runs import Setup, Sweep

_LONGEST_PART = 90
# A sweep continues under other values of these, so they leave its name alone.
_BUDGET = ("trials", "time_limit", "finalists", "finalist_seeds", "fair_impact")


@dataclass(frozen=True)
class Member:
    request: Request
    values: dict[str, str]

    def run(self, observer: Observer) -> Sweep:
        return run_sweep(self.request, observer)


def is_multirun(request: Request) -> bool:
    if request.flags.get("execution.multirun"):
        return True
    single = single_valued(request.overrides)
    if len(single) == len(request.overrides):
        return request.settings.execution.multirun
    try:
        return replace(request, overrides=single).settings.execution.multirun
    except ConfigError:  # The whole request will say what is wrong with it.
        return False


def members(request: Request) -> list[Member]:
    """All are checked before the first one runs. The same request on the same data gives the same names."""
    found = combinations(request.overrides, request.config_dir)
    requests = [replace(request, overrides=combination.overrides) for combination in found]
    stems, setups = zip(*map(_checked, requests, found), strict=True)
    _check_distinct(requests, found)
    names = [each.settings.name for each in requests]
    if None in names or len(set(names)) < len(names):  # Or else they are named by `${...}` already.
        identity = digest([_identity(each, setup) for each, setup in zip(requests, setups, strict=True)])[:6]
        starts = [name or f"{stem[:_LONGEST_PART]}-{identity}" for name, stem in zip(names, stems, strict=True)]
        names = list(_labelled(starts, found))
    for name in names:
        check_name(name or "")
    return [
        Member(replace(each, flags={**each.flags, "name": name}), combination.values)
        for each, name, combination in zip(requests, names, found, strict=True)
    ]


def _checked(request: Request, combination: Combination) -> tuple[str, Setup]:
    try:
        return sweep_setup(request)
    except RaiTrackerError as error:
        if not combination.values:
            raise
        raise type(error)(f"With {_written(combination)}: {error}") from None


def _check_distinct(requests: Sequence[Request], found: Sequence[Combination]) -> None:
    seen: dict[str, Combination] = {}
    for request, combination in zip(requests, found, strict=True):
        if (twin := seen.setdefault(repr(request.settings), combination)) is not combination:
            raise ConfigError(
                f"{_written(twin)} and {_written(combination)} are the same sweep. "
                "A flag or FILE beats an override of its key, so leave that out."
            )
    files = Counter(request.settings.output.labels for request in requests)
    if shared := [file for file, count in files.items() if file is not None and count > 1]:
        raise ConfigError(
            f"Several sweeps would save their labels as {shared[0]}. In place of --save-labels, give each a file of "
            "its own, as in 'output.labels=labels-${seed}.csv'."
        )


def _identity(request: Request, setup: Setup) -> list[object]:
    asked = logged_config(request.settings, setup.config["algorithms"])  # `latest` is another run at the next start.
    config = asked | {"search": {k: v for k, v in asked["search"].items() if k not in _BUDGET}, "data": None}
    return [setup.data_id, setup.scoring_id, config, request.settings.tracking.experiment]


def _labelled(starts: Sequence[str], found: Sequence[Combination]) -> list[str]:
    labels = [combination.label[:_LONGEST_PART] for combination in found]
    counts = Counter(labels)
    endings = [
        label if counts[label] == 1 else f"{label}-{digest(combination.overrides)[:6]}"
        for label, combination in zip(labels, found, strict=True)
    ]
    return [f"{start[:100]}-{end}" if end else start for start, end in zip(starts, endings, strict=True)]


def _written(combination: Combination) -> str:
    return " ".join(f"{key}={value}" for key, value in combination.values.items())
