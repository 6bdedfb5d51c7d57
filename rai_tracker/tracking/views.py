"""Saved MLflow views, and the links to our pages. The format is undocumented; a browser test guards it."""

import json
from typing import Any

from rai_tracker.evaluation.identity import digest
from rai_tracker.evaluation.record import ASPECTS
from rai_tracker.reporting.choice import CHOICE_PAGE
from rai_tracker.store.runs import Run, Sweep
from rai_tracker.tracking import names

_ASPECT_METRICS = [f"aspect/{aspect}" for aspect in ASPECTS]
_IMPACT = "score/disparate_impact"
_MOST_RUNS = 500
_MOST_PARAMS = 6
_PROGRESS = "progress"
_MODE = "workflowType=machine_learning"  # Without it, a fresh browser shows an empty page about traces.
Columns = dict[str, int]
"""Widths in pixels, in order. The first three or so are in sight on a laptop."""
Charts = dict[str, dict[str, Any]]
"""By title. MLflow lets few charts be named, so each has a section of its own."""


def links(server: str, experiment_id: str, run: Run) -> dict[str, str]:
    """With no server, they work from within the UI."""
    runs = f"{server and server + '/'}#/experiments/{experiment_id}/runs"
    leaderboard = f"{runs}?{_MODE}&viewStateShareKey={_leaderboard_id(run)}"
    found = {
        "leaderboard": leaderboard,
        "charts": f"{leaderboard}&compareRunsMode=CHART",
        "run": f"{runs}/{run.run_id}?{_MODE}",
        "progress": f"{runs}?{_MODE}&viewStateShareKey={_PROGRESS}",
    }
    # Release 1.0 logged no such page.
    has_page = run.kind == "sweep" and run.state == "finished" and run.evaluation and run.progress
    return found | ({"choice": f"{runs}/{run.run_id}/artifacts/{CHOICE_PAGE}?{_MODE}"} if has_page else {})


def note_links(experiment_id: str, run: Run, sweep: Run) -> dict[str, str]:
    """By their text. `sweep` is the run's own, or else the run."""
    pages = links("", experiment_id, sweep)
    if run.kind == "trial":
        return {f"Its sweep, {sweep.name}": pages["run"], "Leaderboard": pages["leaderboard"]}
    found = {"Leaderboard": pages["leaderboard"], "Progress": pages["progress"]}
    if not isinstance(run, Sweep) or "choice" not in pages:
        return found
    return {"Beside its fair alternative" if run.outcome.fair_alternative else "Why it won": pages["choice"], **found}


def view_tags(run: Run) -> dict[str, str]:
    """For a sweep or an evaluation: the experiment's tags that hold its leaderboard and the Progress view."""
    leaderboard = _sweep_leaderboard(run) if isinstance(run, Sweep) else _shared_leaderboard(run)
    created = int(run.time.timestamp() * 1000)
    return {
        f"mlflow.sharedViewState.{key}": _compact({"name": name, "createdAt": created, "state": _compact(state)})
        for key, (name, state) in ((_leaderboard_id(run), leaderboard), (_PROGRESS, _progress()))
    }


def _leaderboard_id(run: Run) -> str:
    return digest([run.setup.data_id, run.setup.scoring_id]) if run.kind == "evaluation" else run.family


def _sweep_leaderboard(sweep: Sweep) -> tuple[str, dict[str, Any]]:
    name = f"Leaderboard: {sweep.name[:60]}"
    trials = f"tags.`{names.FAMILY}` = '{sweep.key}' and tags.`{names.KIND}` = 'trial'"
    if sweep.state == "finished" and sweep.evaluation is None:
        failed = all(trial.status == "failed" for trial in sweep.outcome.trials)
        reasons = {_tag("error" if failed else "violations"): 520, _tag("cluster_sizes"): 160, _tag("error"): 520}
        return f"{name} (no winner)", _state(trials, "rejected/rai", reasons, {})
    within = f"{trials} and tags.`{names.STATUS}` = 'ok'"
    if sweep.state != "finished":
        return name, _state(within, "rai", _scores(sweep), _charts(sweep))
    columns = {_tag("role"): 80, **_scores(sweep), _metric(names.RANK): 70}
    return name, _state(within, names.RANK, columns, _charts(sweep))


def _shared_leaderboard(run: Run) -> tuple[str, dict[str, Any]]:
    """An evaluation ranks among all that have its data and scoring."""
    setup = run.setup
    condition = (
        f"tags.`{names.KIND}` != 'sweep' and tags.`{names.STATUS}` = 'ok' "
        f"and tags.`{names.DATA_ID}` = '{setup.data_id}' and tags.`{names.SCORING_ID}` = '{setup.scoring_id}'"
    )
    name = f"Leaderboard: {setup.source[:60]}, {setup.config['scoring']['name']} scoring ({_leaderboard_id(run)[:6]})"
    return name, _state(condition, "rai", _scores(run), _charts(run))


def _progress() -> tuple[str, dict[str, Any]]:
    columns = {
        **{_tag("against"): 135, _tag("changed"): 230, _tag("score"): 85, _tag("impact"): 90, _tag("stability"): 95},
        **{
            _tag("outcome"): 100,
            _tag("natural"): 110,
            _tag("model"): 150,
            _tag("cluster_sizes"): 140,
            _tag("findings"): 240,
        },
        **{
            _tag("who"): 300,
            _tag("against_run"): 130,
            _metric("against/change"): 130,
            _metric("rai"): 90,
            _metric(_IMPACT): 170,
        },
    }
    charts = {
        "Change from the model before, on each run's own table": {"type": "BAR", "metricKey": "against/change"},
        "Disparate impact": {"type": "BAR", "metricKey": _IMPACT},
    }
    return "Progress", _state(f"tags.`{names.KIND}` != 'trial'", None, columns, charts)


def _scores(run: Run) -> Columns:
    objective = _objective_metric(run)
    is_by_rai = run.kind != "sweep" or run.setup.config["objective"]["name"] in ("rai", "pareto")
    return {
        **({} if is_by_rai else {_tag("objective"): 120}),
        _tag("score"): 85,
        **({_tag("impact"): 90} if run.setup.sensitive else {}),
        **{
            _tag("cluster_sizes"): 130,
            _tag("passed_over"): 140,
            _tag("tested"): 90,
            _tag("findings"): 220,
            _tag("confirmed"): 150,
        },
        **{_metric(name): 150 for name in (objective, "rai", *_ASPECT_METRICS)},
        _tag("name"): 130,
    }


def _objective_metric(run: Run) -> str:
    config = run.setup.config
    name = config["objective"]["name"]
    if run.kind != "sweep" or name in ("rai", "pareto", "weakest_weighted"):
        return "rai"
    return name if name == "min_aspect" else f"{'aspect' if name in config['scoring']['weights'] else 'score'}/{name}"


def _charts(run: Run) -> Charts:
    objective = _objective_metric(run)
    fairness = _IMPACT if run.setup.sensitive else "aspect/fairness"
    charts = {
        "Fairness against the score": _scatter(fairness, "rai"),
        "The objective by cluster count": _scatter("clusters/count", objective),
        "Every algorithm's aspects": _parallel(["algorithm"], ["clusters/count", *_ASPECT_METRICS, "rai"]),
    }
    if run.kind == "sweep" and (best := run.evaluation) is not None and best.params:
        params = [names.param_key(key) for key in best.params if len(key) < 60][:_MOST_PARAMS]
        charts[f"The settings of {best.algorithm[:60]}, which won"] = _parallel(params, [objective])
    return charts


def _state(condition: str, order: str | None, columns: Columns, charts: Charts) -> dict[str, Any]:
    """Without an order, the newest run comes first."""
    widths = {"attributes.`Run Name`": 190 if order is None else 300, "runDateAndNestInfo": 40, **columns}
    return {
        "searchFilter": condition,
        "orderByKey": "attributes.start_time" if order is None else _metric(order),
        "orderByAsc": order == names.RANK,
        "selectedColumns": list(columns),
        "columnOrder": list(widths),
        "columnWidths": widths,
        "isAccordionReordered": True,  # Or the sections are sorted by name, after MLflow's own bar charts.
        "runListHidden": True,  # Beside the charts, it would take half of their room.
        "runsHiddenMode": "SHOW_ALL",
        "compareRunSections": [
            {"uuid": str(at), "name": title, "display": True, "isReordered": True, "columns": 1, "cardHeight": 360}
            for at, title in enumerate(charts)
        ],
        "compareRunCharts": [
            chart | {"uuid": f"chart{at}", "metricSectionId": str(at), "runsCountToCompare": _MOST_RUNS}
            for at, chart in enumerate(charts.values())
        ],
    }


def _compact(content: Any) -> str:
    """An older server takes 5,000 characters."""
    return json.dumps(content, separators=(",", ":"), ensure_ascii=False)


def _tag(name: str) -> str:
    return f"tags.`rai.{name}`"


def _metric(name: str) -> str:
    return f"metrics.`{name}`"


def _parallel(params: list[str], metrics: list[str]) -> dict[str, Any]:
    return {"type": "PARALLEL", "selectedParams": params, "selectedMetrics": metrics}


def _scatter(x: str, y: str) -> dict[str, Any]:
    return {"type": "SCATTER", "xaxis": {"key": x, "type": "METRIC"}, "yaxis": {"key": y, "type": "METRIC"}}
