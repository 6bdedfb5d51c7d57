"""One named sweep for each combination of values."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from rai_tracker.api.request import Request
from rai_tracker.api.sweeping import plan_sweep
from rai_tracker.comparison.references import check_name
from rai_tracker.config.build import importable
from rai_tracker.config.logged import logged_config
from rai_tracker.config.multirun import Combination, combinations, single_valued
from rai_tracker.errors import ConfigError, RaiTrackerError
from rai_tracker.evaluation.identity import digest
from rai_tracker.search.resume import FREE_KEYS

_LONGEST_PART = 90


def is_multirun(request: Request) -> bool:
    with suppress(ConfigError):  # The whole request will say what is wrong with it.
        return replace(request, overrides=single_valued(request.overrides)).settings.execution.multirun
    return bool(request.flags.get("execution.multirun"))


def members(request: Request) -> list[tuple[Request, Combination]]:
    """All are checked before the first one runs. The same request on the same data gives the same names."""
    found = combinations(request.overrides)
    requests = [replace(request, overrides=combination.overrides) for combination in found]
    stems, identities = zip(*map(_checked, requests, found), strict=True)
    _check_distinct(requests, found)
    names = [each.settings.name or "" for each in requests]
    if "" in names or len(set(names)) < len(names):  # Or else they are named by `${...}` already.
        shared = digest(identities)[:6]
        starts = [name or f"{stem[:_LONGEST_PART]}-{shared}" for name, stem in zip(names, stems, strict=True)]
        names = _labelled(starts, found)
    for name in names:
        check_name(name)
    return [(each.with_flags({"name": name}), own) for each, name, own in zip(requests, names, found, strict=True)]


def _checked(request: Request, combination: Combination) -> tuple[str, list[object]]:
    """The table's stem, and what tells this sweep from another."""
    try:
        with importable(request.config_dir), request.connection.environment():
            plan = plan_sweep(request)
    except RaiTrackerError as error:
        raise type(error)(f"With {combination}: {error}" if combination.values else str(error)) from None
    asked = logged_config(request.settings, plan.job.algorithms)  # `latest` is another run at the next start.
    search = {key: value for key, value in asked["search"].items() if f"search.{key}" not in FREE_KEYS}
    config = asked | {"search": search, "data": None}
    return plan.table.stem, [plan.setup.data_id, plan.setup.scoring_id, config, request.settings.tracking.experiment]


def _check_distinct(requests: Sequence[Request], found: Sequence[Combination]) -> None:
    seen: dict[str, Combination] = {}
    for request, combination in zip(requests, found, strict=True):
        if (twin := seen.setdefault(repr(request.settings), combination)) is not combination:
            raise ConfigError(
                f"{twin} and {combination} are the same sweep. "
                "A flag or FILE beats an override of its key, so leave that out."
            )
    files = Counter(request.settings.output.labels for request in requests)
    if shared := [file for file, count in files.items() if file is not None and count > 1]:
        raise ConfigError(
            f"Several sweeps would save their labels as {shared[0]}. In place of --save-labels, give each a file of "
            "its own, as in 'output.labels=labels-${seed}.csv'."
        )


def _labelled(starts: Sequence[str], found: Sequence[Combination]) -> list[str]:
    labels = [combination.label[:_LONGEST_PART] for combination in found]
    counts = Counter(labels)
    endings = [
        label if counts[label] == 1 else f"{label}-{digest(combination.overrides)[:6]}"
        for label, combination in zip(labels, found, strict=True)
    ]
    return [f"{start[:100]}-{end}" if end else start for start, end in zip(starts, endings, strict=True)]
