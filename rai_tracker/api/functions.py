"""The Python functions. Each flag of the matching command is a keyword argument, with `_` for `-`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from rai_tracker.api.comparing import run_comparison, run_history
from rai_tracker.api.keywords import request_of, with_settings
from rai_tracker.api.predicting import StoredModel
from rai_tracker.api.request import Observer, Request
from rai_tracker.api.results import Result, Search
from rai_tracker.comparison.gate import GateResult
from rai_tracker.comparison.leaderboard import Leaderboard
from rai_tracker.comparison.references import scored
from rai_tracker.errors import ConfigError
from rai_tracker.reporting.frames import history_frame, progress_row, trials_frame


@with_settings
def evaluate(
    data: Any = None,
    model: Any = None,
    *,
    labels: Any = None,
    run: str | None = None,
    track: bool = False,
    overrides: Sequence[str] = (),
    **options: Any,
) -> Result:
    """Score one clustering.

    Parameters
    ----------
    data
        A frame, an array or a path.
    model
        An estimator, which is cloned and fitted on the encoded table; an algorithm's name; or one label per row.
    labels
        Instead of a model: a column or a file of labels.
    run
        Instead of a model: an earlier run, whose model is applied as it is.
    track
        Record the result in the store and in MLflow. Otherwise nothing is written.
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
    request = _request(data, overrides, options | {"model": run})
    record, placed = run_evaluation(request, Observer(), estimator=estimator, labels=labels, track=track)
    return Result(scored(record), record, request.store, placed, None)


@with_settings
def sweep(data: Any = None, *, overrides: Sequence[str] = (), **options: Any) -> Search | list[Search]:
    """Search a table for its most responsible clustering. Every trial is saved, and logged to MLflow.

    Parameters
    ----------
    data
        A frame, an array or a path.
    """
    from rai_tracker.api.multirun import is_multirun, members
    from rai_tracker.api.sweeping import run_sweep

    request = _request(data, overrides, options)
    if is_multirun(request):
        return [Search(member, *run_sweep(member, Observer())) for member, _ in members(request)]
    return Search(request, *run_sweep(request, Observer()))


@with_settings
def compare(*runs: str | Result | Search, overrides: Sequence[str] = (), **options: Any) -> pd.DataFrame:
    """Compare each run with the first, in a DataFrame. Given one sweep, rank its trials that are within the limits.

    Parameters
    ----------
    runs
        RUN references, tracked results or searches.
    """
    request = _request(None, overrides, options, runs)
    comparison = run_comparison(request, [_reference(run) for run in runs])
    frame = trials_frame([scored(run) for run in comparison.runs])
    frame.index = pd.Index([run.name for run in comparison.runs], name="name")
    if isinstance(comparison, Leaderboard):
        return frame.assign(objective=comparison.values)
    changes = [pairing.differences.get("rai") for pairing in comparison.pairings]
    progress = pd.DataFrame(map(progress_row, [None, *(pairing.progress for pairing in comparison.pairings)]))
    return pd.concat([frame, progress.set_axis(frame.index)], axis=1).assign(
        rai_change=[None, *(change and change.change for change in changes)],
        exceeds_noise=[None, *(change and change.exceeds_noise for change in changes)],
        comparable=[True, *(pairing.comparable for pairing in comparison.pairings)],
        reason=[None, *(pairing.reason for pairing in comparison.pairings)],
    )


@with_settings
def history(*, overrides: Sequence[str] = (), **options: Any) -> pd.DataFrame:
    """List an experiment's winners and evaluations, oldest first, with what was changed and whether it helped.

    Parameters
    ----------"""
    steps, _chart = run_history(request_of(None, overrides, options), chart_in_store=False)
    return history_frame(steps)


@with_settings
def gate(run: str | Result | Search = "latest", *, overrides: Sequence[str] = (), **options: Any) -> GateResult:
    """Check a run against its limits, minimum scores and a baseline. The result is true if every check passed.

    Parameters
    ----------
    run
        A RUN reference, a tracked result or a search. So is `baseline`.
    """
    from rai_tracker.api.sign_off import run_gate

    return run_gate(_request(None, overrides, options, [run]), _reference(run))[1]


@with_settings
def report(run: str | Result | Search = "latest", *, overrides: Sequence[str] = (), **options: Any) -> Path:
    """Write an HTML report on a run, for the person who approves it, and return the file's path.

    Parameters
    ----------
    run
        A RUN reference, a tracked result or a search.
    """
    from rai_tracker.api.sign_off import run_report

    return run_report(_request(None, overrides, options, [run]), _reference(run))[1]


def load(
    run: str | Result | Search,
    *,
    store: str | PathLike[str] | None = None,
    experiment: str | None = None,
    tracking_uri: str | None = None,
    training_file: str | PathLike[str] | None = None,
    config_dir: str | PathLike[str] | None = None,
) -> StoredModel:
    """Load a run's model, which has `predict`, `explain`, `to_sql` and `segments`.

    Parameters
    ----------
    run
        A RUN reference, a tracked result or a search.
    store, experiment, tracking_uri
        Where to look for it.
    training_file, config_dir
        Where its table and your own estimators are, for a trial that has to be fitted again.
    """
    place = {"store": store, "experiment": experiment, "tracking_uri": tracking_uri}
    request = _request(None, (), place | {"training_file": training_file, "config_dir": config_dir}, [run])
    with request.connection.environment():
        return StoredModel(request, request.run(_reference(run)))


def _request(data: Any, overrides: Sequence[str], options: dict[str, Any], runs: Sequence[Any] = ()) -> Request:
    """An option that names a run may be a result. The default store is that of the `runs`."""
    references = {key: _reference(value) for key, value in options.items() if isinstance(value, Result | Search)}
    store = options.get("store") or next((run.store for run in runs if not isinstance(run, str)), None)
    return request_of(data, overrides, options | references | {"store": store})


def _reference(run: str | Result | Search) -> str:
    reference = run if isinstance(run, str) else run.run_id or (run.name if isinstance(run, Search) else None)
    if reference is None:
        raise ConfigError("Only tracked results can be compared or loaded. Evaluate with track=True.")
    return reference
