"""Whether a command is the same sweep as the one already under its name."""

from typing import Any

from rai_tracker.comparison.changes import config_differences
from rai_tracker.errors import ConfigError
from rai_tracker.store.runs import Setup, Sweep

# These say how long and where to search, or are covered by data_id.
FREE_KEYS = (
    "format", "data", "execution", "evaluate", "search.algorithms", "search.trials",
    "search.time_limit", "search.finalists", "search.finalist_seeds", "search.fair_impact",
    "search.may_read_groups",
)  # fmt: skip
_OPEN_MAPPINGS = ("params.", "limits.at_least.", "scoring.weights.")
_SHOWN = 6


def check_same_sweep(stored: Sweep, setup: Setup, experiment: str | None) -> None:
    before = stored.setup
    differences = config_differences([before.config, setup.config])
    changes = []
    if before.data_id != setup.data_id:
        given = {
            key: pair for key, pair in differences.items() if pair[0] is not None or pair[1] not in (None, False, {})
        }
        roles = [_change(key, *pair) for key, pair in given.items() if key.startswith("data.")]
        changes.append(f"the data ({'; '.join(roles) or f'other values in {setup.source}'})")
    changes += [_change(key, *pair) for key, pair in differences.items() if _matters(key, before.config, setup.config)]
    if not changes and before.scoring_id != setup.scoring_id:
        changes.append("the scoring (a metric was added or its formula revised)")
    if experiment not in (None, stored.experiment):
        changes.append(_change("the experiment", stored.experiment, experiment))
    if changes:
        more = f"; and {len(changes) - _SHOWN} more" if len(changes) > _SHOWN else ""
        raise ConfigError(
            f"The sweep {stored.name!r} cannot be continued, because this changed: "
            f"{'; '.join(changes[:_SHOWN])}{more}. Undo that, or start a new sweep under another --name."
        )


def _matters(key: str, before: dict[str, Any], now: dict[str, Any]) -> bool:
    if key.startswith(("data.transform.", "data.weight.")):
        return True
    if any(key == free or key.startswith(f"{free}.") for free in FREE_KEYS):
        return False
    section, name, part, *_ = *key.split("."), "", ""
    # A setting that a later version introduced is no change, and an added algorithm shows in `algorithms`.
    if section == "algorithm":
        return part in before["algorithm"].get(name, ()) and name in now["algorithm"]
    return key.startswith(_OPEN_MAPPINGS) or not isinstance(before.get(section), dict) or name in before[section]


def _change(key: str, before: Any, now: Any) -> str:
    what = "the search space: " if key.startswith(("algorithm", "params")) else ""
    return f"{what}{key} was {before!r} and is now {now!r}"
