"""What a person changed between two runs, in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rai_tracker.description.records import Description
from rai_tracker.store.runs import Run, Setup
from rai_tracker.wording import listed

_MOST_NAMES = 4
# Said in other words here, or no cause of another result.
_NOT_BY_KEY = (
    "format", "execution", "evaluate", "algorithms", "params", "scoring.families", "search.algorithms", "data.file",
    "data.features", "data.drop", "data.sensitive", "data.outcome", "data.id", "limits.min_clusters",
    "limits.max_clusters", "like",
)  # fmt: skip
_USERS_OWN_KEYS = ("data.", "limits.at_least.", "limits.blind", "limits.forbidden_", "scoring.weights.")


def changes(earlier: Run, run: Run, unchanged: Mapping[str, bool] = {}) -> list[str]:
    """`unchanged` says, where that is known, which columns of both tables hold the same values."""
    before, after = earlier.setup, run.setup
    differing = _differing(earlier, run)
    table = [*_columns(before, after), *(_key(k, *pair) for k, pair in differing.items() if k.startswith("data."))]
    found = [
        *table,
        *_rows(before, after, unchanged, explained=bool(table) or "scoring.name" in differing),
        *(_key(key, *pair) for key, pair in differing.items() if not key.startswith("data.")),
        *_models(earlier, run),
    ]
    if not found and run.git_commit != earlier.git_commit and run.git_commit and earlier.git_commit:
        return [f"only the commit ({run.git_commit[:7]})"]
    return found


def unchanged_columns(then: Description, now: Description, ranges: Mapping[str, float]) -> dict[str, bool]:
    """For each column of both tables: whether it has the same profile by the same labels.

    Other rows, or the same ones in another order, would give other profiles. `ranges` are the number columns'.
    """

    def figures(description: Description) -> dict[tuple[str, ...], object]:
        telling = [p for p in description.profiles if len({*p.values}) > 1 or len({*p.shares}) > 1]
        found: dict[tuple[str, ...], object] = {(p.column, p.statistic): (p.values, p.shares) for p in telling}
        return found | {(table.column, *table.labels): (table.counts, table.totals) for table in description.groups}

    before = figures(then)
    same = {key[0]: after == before[key] for key, after in figures(now).items() if key in before}
    # Releases round means differently. That excuses no column alone, as a weak one would pass on other rows too.
    means, rows = {p.column: p.values for p in then.profiles}, [cluster.rows for cluster in now.clusters]
    rounded = {
        profile.column
        for profile in now.profiles
        if profile.column in ranges
        and all(
            abs(old - new) <= ranges[profile.column] * (2.5 / size + 0.005)
            for old, new, size in zip(means.get(profile.column, ()), profile.values, rows, strict=False)
            if isinstance(old, float) and isinstance(new, float)
        )
    }
    return dict.fromkeys(same, True) if all(is_same or name in rounded for name, is_same in same.items()) else same


def _columns(before: Setup, after: Setup) -> Iterator[str]:
    roles = {"feature": ("dropped", "added"), "outcome": ("no longer reporting", "reporting")}
    sides = {words: [[c.name for c in s.columns if c.role == r] for s in (before, after)] for r, words in roles.items()}
    sides["no longer auditing", "auditing"] = [before.sensitive, after.sensitive]
    for (lost, gained), (old, new) in sides.items():
        for word, ours, others in ((lost, old, set(new)), (gained, new, set(old))):
            if names := [name for name in ours if name not in others]:
                yield f"{word} {listed(names, _MOST_NAMES)}"


def _rows(before: Setup, after: Setup, unchanged: Mapping[str, bool], *, explained: bool) -> Iterator[str]:
    altered = [name for name, same in unchanged.items() if not same]
    if before.rows != after.rows:
        yield f"other rows ({before.rows:,} to {after.rows:,})"
    elif altered:
        are_most = 2 * len(altered) > len(unchanged)
        yield "other rows" if are_most else f"other values in {listed(altered, _MOST_NAMES)}"
    elif before.data_id != after.data_id and not explained:
        yield "other values"


def _differing(earlier: Run, run: Run) -> dict[str, list[Any]]:
    before, after = earlier.setup.config, run.setup.config
    found, in_both = config_differences([before, after]), _flattened(before).keys() & _flattened(after).keys()
    skipped = list(_NOT_BY_KEY)
    if "evaluation" in (earlier.kind, run.kind):
        skipped += ["search", "sampler", "objective"]
    if any(config["evaluate"]["model"] is not None for config in (before, after)):
        skipped += ["data"]  # A frozen model reads and treats the columns in its own way.
    features = {column.name for column in run.setup.columns if column.role == "feature"}
    unused = [column.name for column in earlier.setup.columns if column.name not in features]
    skipped += [f"data.{treatment}.{name}" for treatment in ("transform", "weight") for name in unused]
    groups = {"scoring.name": ("scoring.", "metric."), "objective.name": ("objective.",)}
    implied = tuple(prefix for key, prefixes in groups.items() if key in found for prefix in prefixes)
    return {
        key: pair
        for key, pair in found.items()
        if not any(key == name or key.startswith(f"{name}.") for name in skipped)
        and (key in groups or not key.startswith(implied))
        # Any other key that only one run has comes with its version or its algorithm, and is nobody's choice.
        and (any(pair) if key.startswith(_USERS_OWN_KEYS) else key in in_both)
    }


def _key(key: str, before: Any, after: Any) -> str:
    if (column := key.removeprefix("data.transform.")) != key:
        return f"{column} untransformed" if after in (None, "none") else f"{after}({column})"
    if (column := key.removeprefix("data.weight.")) != key:
        return f"{column} unweighted" if after is None else f"{column} weighted {after:g}"
    if (score := key.removeprefix("limits.at_least.")) != key:
        return f"no floor on {score}" if after is None else f"floor of {after:g} on {score}"
    if key == "data.as_is":
        return "no preparation" if after else "the default preparation"
    if key == "limits.blind":
        return "blind" if after else "no longer blind"
    if key in ("scoring.name", "objective.name"):
        return f"{key.removesuffix('.name')} {after}"
    return f"{key} {_value(before)} to {_value(after)}"


def _models(earlier: Run, run: Run) -> Iterator[str]:
    before, after = earlier.setup.config, run.setup.config
    if run.kind == "sweep":
        old, new = ((config["limits"]["min_clusters"], config["limits"]["max_clusters"]) for config in (before, after))
        if earlier.kind != "sweep":
            yield "a sweep"
        elif _searches_others(before, after):
            yield f"searching {listed(after['algorithms'], _MOST_NAMES)}"
        if old != new:
            yield f"{' to '.join(map(str, dict.fromkeys(new)))} clusters"
        pinned = config_differences([before["params"] if earlier.kind == "sweep" else {}, after["params"]])
        yield from (_key(key, *pair) for key, pair in pinned.items())
    elif after["evaluate"]["model"] is not None:
        if before["evaluate"]["model"] != after["evaluate"]["model"]:
            yield "a frozen model"
    elif (theirs := earlier.evaluation) is not None and (ours := run.evaluation) is not None:
        if theirs.algorithm != ours.algorithm:
            yield f"{theirs.algorithm} to {ours.algorithm}"
        elif params := config_differences([theirs.params, ours.params]):
            yield from (_key(key, *pair) for key, pair in params.items())
        elif before["evaluate"]["model"] is not None:
            yield "fitted again"
        elif not after["algorithms"] and theirs.partition_id != ours.partition_id:
            yield "other labels"


def _searches_others(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Beyond the fair algorithms that come and go with --blind."""
    specs, others = before["algorithm"] | after["algorithm"], set(before["algorithms"]) ^ set(after["algorithms"])
    is_switched = before["limits"].get("blind", False) != after["limits"].get("blind", False)
    return any(not is_switched or specs[name].get("groups", "none") == "none" for name in others)


def _value(value: Any) -> str:
    if isinstance(value, list):
        return listed([str(item) for item in value], _MOST_NAMES) or "none"
    return "unset" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def config_differences(configs: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """For each dotted key that is not the same in all: its value in each config, None where it is absent."""
    flat = [_flattened(config) for config in configs]
    values = {key: [config.get(key) for config in flat] for keys in flat for key in keys}
    return {key: found for key, found in values.items() if any(value != found[0] for value in found)}


def _flattened(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= _flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat
