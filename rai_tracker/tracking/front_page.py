"""An experiment's first page: its description, which leads to the latest winner, and its views."""

import logging
from typing import Any

from rai_tracker.errors import TrackingError, Unreachable
from rai_tracker.reporting.html.report import OVERVIEW
from rai_tracker.reporting.note import experiment_note
from rai_tracker.store.runs import Run
from rai_tracker.tracking import names
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.descriptions import rewritten
from rai_tracker.tracking.views import run_link, view_link, view_tags

logger = logging.getLogger(__name__)
_DESCRIBED = "mlflow.rai.described"  # MLflow lists any tag without its prefix beside the experiment's name.


def latest_runs(connection: Connection, experiment_id: str, most: int, condition: str = "") -> list[Any]:
    """Finished sweeps and evaluations that nobody has deleted, colleagues' too. The newest comes first."""
    conditions = [names.NOT_A_TRIAL, "attributes.status = 'FINISHED'", *filter(None, [condition])]
    found = connection.client.search_runs(
        [experiment_id], " and ".join(conditions), max_results=most, order_by=["attributes.end_time DESC"]
    )
    # People can delete a tag.
    return [run for run in found if {names.KEY, names.NAME, names.TIME, names.STATUS} <= run.data.tags.keys()]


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
        links["Leaderboard"] = view_link(logged.info.experiment_id, tags[names.KEY])
    return links
