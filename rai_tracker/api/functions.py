"""The Python functions. Each flag of the matching command is a keyword argument, with `_` for `-`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from rai_tracker.api.comparing import run_comparison
from rai_tracker.api.observer import Observer
from rai_tracker.api.request import Request
from rai_tracker.api.results import Result, Search
from rai_tracker.comparison.leaderboard import Leaderboard
from rai_tracker.comparison.references import scored
from rai_tracker.config.flags import as_keys
from rai_tracker.errors import ConfigError
from rai_tracker.reporting.frames import trials_frame

Columns = str | Sequence[str]
_SINGULAR = {"algorithm": "algorithms", "feature": "features", "param": "params"}


def evaluate(
    data: Any = None,
    model: Any = None,
    *,
    sensitive: Columns | None = None,
    labels: Any = None,
    run: str | None = None,
    params: Mapping[str, Any] | None = None,
    track: bool = False,
    overrides: Sequence[str] = (),
    **options: Any,
) -> Result:
    """Score one clustering of `data`: a DataFrame, an array or a path.

    `model` is an estimator, which is cloned and fitted on the encoded table; an algorithm's name; or one label per
    row. Instead, `labels` may name a column or a file, or `run` an earlier run whose model is applied as it is.
    Nothing is written unless `track` is true.
    """
    from rai_tracker.api.evaluating import run_evaluation

    estimator = None
    if isinstance(model, type):
        raise ConfigError(f"evaluate needs an instance, such as {model.__name__}(), rather than the class.")
    if isinstance(model, str):
        options["algorithms"] = model
    elif hasattr(model, "fit"):
        estimator = model
    elif model is not None:
        if labels is not None:
            raise ConfigError("evaluate got labels twice: as its second argument, and as labels=.")
        labels = model
    if isinstance(labels, str | PathLike):
        options["labels"], labels = labels, None
    request = _request(data, overrides, options | {"sensitive": sensitive, "params": params, "model": run})
    record, placed = run_evaluation(request, Observer(), estimator=estimator, labels=labels, track=track)
    return Result(scored(record), record, request.store, placed)


def sweep(
    data: Any = None,
    *,
    sensitive: Columns | None = None,
    algorithms: Columns | None = None,
    clusters: int | str | Sequence[int] | None = None,
    trials: int | None = None,
    objective: str | None = None,
    name: str | None = None,
    store: str | Path | None = None,
    overrides: Sequence[str] = (),
    **options: Any,
) -> Search:
    """Search `data` for its most responsible clustering, with every trial in the store and in MLflow."""
    from rai_tracker.api.sweeping import run_sweep

    named = {"sensitive": sensitive, "algorithms": algorithms, "clusters": clusters, "trials": trials}
    request = _request(data, overrides, named | {"objective": objective, "name": name, "store": store} | options)
    return Search(run_sweep(request, Observer()), request)


def compare(
    *runs: str | Result | Search, store: str | Path | None = None, overrides: Sequence[str] = (), **options: Any
) -> pd.DataFrame:
    """One row per run, each set against the first. Given one sweep: its trials within the limits, best first."""
    store = store or next((run.store for run in runs if not isinstance(run, str)), None)
    request = _request(None, overrides, options | {"store": store})
    comparison = run_comparison(request, [_reference(run) for run in runs])
    frame = trials_frame([scored(run) for run in comparison.runs])
    frame.index = pd.Index([run.name for run in comparison.runs], name="name")
    if isinstance(comparison, Leaderboard):
        return frame.assign(objective=comparison.values)
    changes = [pairing.differences.get("rai") for pairing in comparison.pairings]
    return frame.assign(
        rai_change=[None, *(change and change.change for change in changes)],
        exceeds_noise=[None, *(change and change.exceeds_noise for change in changes)],
        comparable=[True, *(pairing.comparable for pairing in comparison.pairings)],
        reason=[None, *(pairing.reason for pairing in comparison.pairings)],
    )


def _reference(run: str | Result | Search) -> str:
    reference = run if isinstance(run, str) else run.run_id or (run.name if isinstance(run, Search) else None)
    if reference is None:
        raise ConfigError("Only tracked results can be compared. Evaluate with track=True.")
    return reference


def _request(data: Any, overrides: Sequence[str], options: dict[str, Any]) -> Request:
    given = {_SINGULAR.get(name, name): value for name, value in options.items() if value is not None}
    preset, config_dir = given.pop("preset", None), given.pop("config_dir", None)
    if isinstance(data, str | PathLike):
        given["file"], data = data, None
    overrides = [overrides] if isinstance(overrides, str) else overrides
    return Request(overrides=overrides, flags=as_keys(given), preset=preset, config_dir=config_dir, data=data)
