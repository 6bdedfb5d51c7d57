"""Comparing runs: side by side, as the trials of one sweep, or as an experiment's history."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from rai_tracker.api.remeasuring import remeasured
from rai_tracker.api.request import Request
from rai_tracker.comparison.history import Step, history
from rai_tracker.comparison.leaderboard import Leaderboard, leaderboard
from rai_tracker.comparison.side_by_side import SideBySide, side_by_side
from rai_tracker.errors import ConfigError, RunError
from rai_tracker.evaluation.identity import digest
from rai_tracker.store.runs import Run, Sweep

_RANKING = ("objective", "scoring", "limits", "metric", "search", "findings")


def run_comparison(request: Request, references: Sequence[str]) -> SideBySide | Leaderboard:
    if not references:
        raise RunError("compare needs two or more runs, or one sweep. Try: rai-tracker compare previous latest")
    with request.connection.environment():
        runs = [request.run(reference) for reference in references]
        if len(runs) == 1:
            return _leaderboard(request, runs[0])
        if request.sets(*_RANKING):
            raise ConfigError(
                "An objective, a pick, weights or limits rank the trials of one sweep; name only that sweep."
            )
        return side_by_side(request.catalog, runs, partial(remeasured, request))


def _leaderboard(request: Request, sweep: Run) -> Leaderboard:
    if not isinstance(sweep, Sweep):
        raise RunError(f"{sweep.name} is one model, not a sweep. Name another run to compare it with.")
    # Composing only reads the logged config: none of its `_target_`s is built.
    logged = {key: sweep.setup.config[key] for key in ("format", *_RANKING)}
    before, settings = Request(preset=logged).settings, replace(request, preset=logged).settings
    same_space = replace(settings.scoring, name="", weights={}) == replace(before.scoring, name="", weights={})
    if not same_space or any(settings.metric.get(name) != spec for name, spec in before.metric.items()):
        raise ConfigError(
            "Without refitting, only the objective, the weights and the limits can change. Run a new sweep."
        )
    if sweep.state == "finished":
        trials = sweep.outcome.trials
    elif request.catalog.is_local(sweep):
        trials = [trial.evaluation for trial in request.store.trials(sweep.key)]
    else:
        raise RunError(f"The sweep {sweep.name} has not finished. Its trials so far are in the MLflow UI.")
    return leaderboard(sweep, trials, settings.ranking(sweep.reference), settings.scoring.weights, settings.limits)


def run_history(request: Request, *, chart_in_store: bool) -> tuple[list[Step], Path | None]:
    """The steps, and where their chart went: to the output that was asked for, or else into the store."""
    output = request.settings.output.file
    chart = None if output is None else Path(output).expanduser()
    if chart is not None and chart.suffix.lower() != ".svg":
        raise ConfigError(f"--output {chart} must end in .svg.")
    with request.connection.environment():
        steps = history(request.catalog, request.settings.tracking.experiment, partial(remeasured, request))
    if chart is None and chart_in_store and request.catalog.store is not None:
        chart = request.store.root / "charts" / f"history-{digest(steps[0].run.experiment)[:8]}.svg"
        chart.parent.mkdir(exist_ok=True)
    if chart is not None:
        from rai_tracker.reporting.charts.trend import trend_svg

        chart.write_bytes(trend_svg([step.run for step in steps]).encode())
    return steps, chart
