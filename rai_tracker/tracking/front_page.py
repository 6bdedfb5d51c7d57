"""An experiment's first page: its description, which leads to the latest winner, and its saved views.

The views' format is undocumented; a browser test guards it. A reload costs a view its columns, so what must be read is
in a run's overview.
"""

import json
import logging
from typing import Any

from rai_tracker.errors import TrackingError, Unreachable
from rai_tracker.evaluation.identity import digest
from rai_tracker.evaluation.record import ASPECTS
from rai_tracker.reporting.html.report import OVERVIEW
from rai_tracker.reporting.note import experiment_note
from rai_tracker.store.runs import Run
from rai_tracker.tracking import names
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.descriptions import rewritten

logger = logging.getLogger(__name__)
_DESCRIBED = "mlflow.rai.described"  # MLflow lists any tag without its prefix beside the experiment's name.
_PROGRESS = "progress"
_MODE = "workflowType=machine_learning"  # Without it, a fresh browser shows an empty page about traces.
_MOST_RUNS = 500
# Widths in pixels. The first three or so are in sight on a laptop.
_LEADERBOARD_TAGS = {"score": 85, "cluster_sizes": 130, "violations": 300, "impact": 90, "findings": 220}
_PROGRESS_TAGS = {"against": 135, "changed": 230, "score": 85, "impact": 90, "model": 150, "cluster_sizes": 140}
_CHARTS = {"Score by number of clusters": "clusters/count", "Fairness against score": "score/disparate_impact"}


def latest_runs(connection: Connection, experiment_id: str, most: int, condition: str = "") -> list[Any]:
    """Finished sweeps and evaluations that nobody has deleted, colleagues' too. The newest comes first."""
    conditions = [names.NOT_A_TRIAL, "attributes.status = 'FINISHED'", *filter(None, [condition])]
    found = connection.client.search_runs(
        [experiment_id], " and ".join(conditions), max_results=most, order_by=["attributes.end_time DESC"]
    )
    return [run for run in found if names.is_whole(run.data.tags, names.TIME, names.STATUS)]


def renew_front_page(connection: Connection, experiment_id: str, run: Run | None = None) -> None:
    """Adds the run's views where they are missing. A refusal holds back no run, as some users may not edit this."""
    try:
        with connection.calling():
            note = _note(connection, experiment_id)
            tags = connection.client.get_experiment(experiment_id).tags  # Only now, as the searches took time.
            wanted = {tag: view for tag, view in (view_tags(run) if run else {}).items() if tag not in tags}
            if note:
                note = rewritten(tags.get(names.NOTE, ""), note, is_new=_DESCRIBED not in tags)
                wanted = {names.NOTE: note, _DESCRIBED: "true"} | wanted
            for tag, value in wanted.items():
                if value != tags.get(tag):
                    connection.client.set_experiment_tag(experiment_id, tag, value)
    except Unreachable:
        raise
    except TrackingError as error:
        logger.warning("The experiment's description or views were not saved. %s", str(error)[:300])


def overview_link(logged: Any) -> str:
    """A run that an earlier release logged has its overview once its owner has run `sync`."""
    has_overview = names.RELEASE in logged.data.tags and logged.info.status == "FINISHED"
    return run_link(logged.info.experiment_id, logged.info.run_id, OVERVIEW if has_overview else None)


def _note(connection: Connection, experiment_id: str) -> str | None:
    if not (shown := latest_runs(connection, experiment_id, 1)):
        return None
    if not names.step_of(shown[0].data.tags).is_winner:
        won = f"tags.`{names.KIND}` = 'sweep' and tags.`{names.STATUS}` = 'ok'"
        shown = [*latest_runs(connection, experiment_id, 1, won), *shown]
    return experiment_note([(names.step_of(logged.data.tags), _links(logged)) for logged in shown])


def _links(logged: Any) -> dict[str, str]:
    tags, links = logged.data.tags, {"Open its overview": overview_link(logged)}
    if tags[names.KIND] == "sweep":
        links["Leaderboard"] = _view_link(logged.info.experiment_id, tags[names.KEY])
    return links


def run_link(experiment_id: str, run_id: str, artifact: str | None = None) -> str:
    """It works from within the UI, and after the server's address."""
    return f"#/experiments/{experiment_id}/runs/{run_id}{f'/artifacts/{artifact}' if artifact else ''}?{_MODE}"


def _view_link(experiment_id: str, view: str) -> str:
    return f"#/experiments/{experiment_id}/runs?{_MODE}&viewStateShareKey={view}"


def view_links(experiment_id: str, run: Run) -> dict[str, str]:
    leaderboard, progress = (_view_link(experiment_id, view) for view in (_leaderboard_id(run), _PROGRESS))
    return {"leaderboard": leaderboard, "charts": f"{leaderboard}&compareRunsMode=CHART", "progress": progress}


def view_tags(run: Run) -> dict[str, str]:
    """For a sweep or an evaluation: the experiment's tags that hold its leaderboard and the Progress view."""
    progress = _state(names.NOT_A_TRIAL, "attributes.start_time", _PROGRESS_TAGS, name_width=190)
    created = int(run.time.timestamp() * 1000)
    return {
        f"mlflow.sharedViewState.{key}": json.dumps({"name": name, "createdAt": created, "state": json.dumps(state)})
        for key, (name, state) in ((_leaderboard_id(run), _leaderboard(run)), (_PROGRESS, ("Progress", progress)))
    }


def _leaderboard_id(run: Run) -> str:
    return digest([run.setup.data_id, run.setup.scoring_id]) if run.kind == "evaluation" else run.family


def _leaderboard(run: Run) -> tuple[str, dict[str, Any]]:
    """A sweep's trials by rank. An evaluation stands among all runs that have its data and scoring."""
    setup = run.setup
    name, order = run.name[:60], names.RANK
    condition = f"tags.`{names.FAMILY}` = '{run.key}' and tags.`{names.KIND}` = 'trial'"
    if run.kind == "evaluation":
        name, order = f"{setup.source[:60]} ({_leaderboard_id(run)[:6]})", "rai"
        condition = (
            f"tags.`{names.KIND}` != 'sweep' and tags.`{names.STATUS}` = 'ok' "
            f"and tags.`{names.DATA_ID}` = '{setup.data_id}' and tags.`{names.SCORING_ID}` = '{setup.scoring_id}'"
        )
    charts = list(_CHARTS.items())[: 1 + bool(setup.sensitive)]
    metrics = [*(f"aspect/{aspect}" for aspect in ASPECTS), order]
    return f"Leaderboard: {name}", _state(condition, f"metrics.`{order}`", _LEADERBOARD_TAGS, *metrics) | {
        "orderByAsc": order == names.RANK,
        "isAccordionReordered": True,  # Or the sections are sorted by name, after MLflow's own bar charts.
        "runListHidden": True,  # Beside the charts, it would take half of their room.
        "compareRunSections": [
            {"uuid": title, "name": title, "display": True, "isReordered": True, "columns": 1, "cardHeight": 360}
            for title, _ in charts
        ],
        "compareRunCharts": [
            {"uuid": across, "metricSectionId": title, "runsCountToCompare": _MOST_RUNS, "type": "SCATTER"}
            | {"xaxis": {"key": across, "type": "METRIC"}, "yaxis": {"key": "rai", "type": "METRIC"}}
            for title, across in charts
        ],
    }


def _state(condition: str, order: str, tags: dict[str, int], *metrics: str, name_width: int = 300) -> dict[str, Any]:
    columns = {f"tags.`rai.{tag}`": width for tag, width in tags.items()} | {f"metrics.`{m}`": 150 for m in metrics}
    widths = {"attributes.`Run Name`": name_width, "runDateAndNestInfo": 40, **columns}
    return {
        "searchFilter": condition,
        "orderByKey": order,
        "orderByAsc": False,
        "selectedColumns": list(columns),
        "columnOrder": list(widths),
        "columnWidths": widths,
        "runsHiddenMode": "SHOW_ALL",
    }
