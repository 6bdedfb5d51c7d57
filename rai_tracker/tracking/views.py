"""The leaderboard and its charts as a saved MLflow view. The format is undocumented; a browser test guards it."""

import json
from typing import Any

from rai_tracker.evaluation.identity import digest
from rai_tracker.evaluation.record import ASPECTS
from rai_tracker.store.runs import Run
from rai_tracker.tracking import names

_ASPECT_METRICS = [f"aspect/{aspect}" for aspect in ASPECTS]
_MOST_RUNS = 500


def view_id(run: Run) -> str:
    """One view for each data and scoring, since scores rank only within those."""
    assert run.setup is not None
    return digest([run.setup.data_id, run.setup.scoring_id])


def links(server: str, experiment_id: str, run: Run) -> dict[str, str]:
    runs = f"{server}/#/experiments/{experiment_id}/runs"
    mode = "workflowType=machine_learning"  # Without it, a fresh browser shows an empty page about traces.
    leaderboard = f"{runs}?{mode}&viewStateShareKey={view_id(run)}"
    return {
        "leaderboard": leaderboard,
        "charts": f"{leaderboard}&compareRunsMode=CHART",
        "run": f"{runs}/{run.run_id}?{mode}",
    }


def view_tag(run: Run) -> tuple[str, str]:
    setup = run.setup
    assert setup is not None
    fairness = "score/disparate_impact" if setup.sensitive else "aspect/fairness"
    metrics = ["rai", *_ASPECT_METRICS, *(["score/disparate_impact"] if setup.sensitive else [])]
    overview = [
        _parallel(["algorithm"], ["clusters/count", *_ASPECT_METRICS, "rai"]),
        _scatter(fairness),
        _scatter("clusters/count"),
    ]
    by_algorithm = [
        _parallel([p for p in (spec["count"], *spec["space"]) if p], [*_ASPECT_METRICS, "rai"])
        for spec in list(setup.config["algorithm"].values())[:20]
        if spec["space"]
    ]
    sections = {"Overview": overview, "Parameters": by_algorithm}
    columns = [*(f"metrics.`{name}`" for name in metrics), "tags.`rai.findings`", f"tags.`{names.NAME}`"]
    state = {
        "searchFilter": (
            f"tags.`{names.KIND}` != 'sweep' and tags.`{names.STATUS}` = 'ok' "
            f"and tags.`{names.DATA_ID}` = '{setup.data_id}' and tags.`{names.SCORING_ID}` = '{setup.scoring_id}'"
        ),
        "orderByKey": "metrics.`rai`",
        "orderByAsc": False,
        "selectedColumns": columns,
        "columnOrder": columns,
        "isAccordionReordered": True,  # Or the sections are sorted by name, after MLflow's own bar charts.
        "runsHiddenMode": "SHOW_ALL",
        "compareRunSections": [
            {"uuid": name, "name": name, "display": True, "isReordered": True, "columns": 1, "cardHeight": 400}
            for name, charts in sections.items()
            if charts
        ],
        "compareRunCharts": [
            chart | {"uuid": digest(chart), "metricSectionId": name, "runsCountToCompare": _MOST_RUNS}
            for name, charts in sections.items()
            for chart in charts
        ],
    }
    view = {
        "name": f"Leaderboard: {setup.source[:60]}, {setup.config['scoring']['name']} scoring",
        "createdAt": int(run.time.timestamp() * 1000),
        "state": json.dumps(state),
    }
    return f"mlflow.sharedViewState.{view_id(run)}", json.dumps(view)


def _parallel(params: list[str], metrics: list[str]) -> dict[str, Any]:
    return {"type": "PARALLEL", "selectedParams": params, "selectedMetrics": metrics}


def _scatter(x: str) -> dict[str, Any]:
    axes = {"xaxis": {"key": x, "type": "METRIC"}, "yaxis": {"key": "rai", "type": "METRIC"}}
    return {"type": "SCATTER", **axes}
