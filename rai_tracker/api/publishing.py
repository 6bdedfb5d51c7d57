"""Bringing MLflow up to date with the local records."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

from rai_tracker.api.request import Request
from rai_tracker.comparison.references import no_runs
from rai_tracker.errors import RunError, TrackingError, Unreachable, suggestion
from rai_tracker.store.ledger import known_destinations
from rai_tracker.store.locks import SweepBusy, coordinating
from rai_tracker.store.runs import Head, Run
from rai_tracker.store.store import Store
from rai_tracker.tracking.connection import Connection
from rai_tracker.tracking.workspaces import home_of


@dataclass
class Synced:
    published: int = 0
    tracking_uris: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def destination_of(request: Request, run: Head) -> Connection:
    """Only a flag or a config sends a stored run to an MLflow that is new to it. A variable in the shell does not."""
    named, known = request.connection, [place for place, _ in known_destinations(request.store, run.family)]
    is_known = named.was_named and any(place.address == named.address for place in known)
    return named if request.settings.tracking.uri or is_known else Connection.to(named.root, known[-1])


def run_sync(request: Request) -> Synced:
    """Wherever a run goes, it stays in the workspace that it has on that server."""
    store, experiment = request.store, request.settings.tracking.experiment
    if not store.exists():
        raise no_runs(request.catalog)
    every = store.top_level()
    heads = [head for head in every if experiment in (None, head.experiment)]
    if every and not heads:
        known = dict.fromkeys(head.experiment for head in every)
        raise RunError(f"The store has no runs of the experiment {experiment!r}. {suggestion(str(experiment), known)}")
    synced, unreachable, latest = Synced(), set(), {head.experiment: head for head in heads}
    for head in heads:
        connection = destination_of(request, head)
        if connection.address not in synced.tracking_uris:
            synced.tracking_uris.append(connection.address)
        if connection.address in unreachable:
            continue
        try:
            home = home_of(store, connection, head.key)
            with home.environment():
                synced.published += publish(store, home, head, is_latest=latest[head.experiment] is head)
        except TrackingError as error:
            if str(error) not in synced.errors:
                synced.errors.append(str(error))
            if isinstance(error, Unreachable):
                unreachable.add(connection.address)
    return synced


def publish(store: Store, connection: Connection, head: Head, *, is_latest: bool = False) -> int:
    """Publish a sweep or an evaluation. A sweep whose coordinator is gone stops being shown as running."""
    from rai_tracker.tracking.front_page import renew_front_page
    from rai_tracker.tracking.writer import FamilyWriter

    if head.state == "running":
        with suppress(SweepBusy), coordinating(store.root, head.name):
            store.mark_interrupted(head.key)
    writer = FamilyWriter(store, connection, head.key)
    count = writer.publish()
    if is_latest:  # The run that the experiment's description leads to may have been deleted.
        renew_front_page(connection, writer.experiment_id)
    return count


def published(request: Request, run: Run) -> Run:
    """The run with its id in the request's MLflow, where it is published first if need be."""
    if not request.catalog.is_local(run):
        return run
    publish(request.store, request.connection, request.store.head(run.sweep_key) or run)
    return request.catalog.load(run)


def ui_links(request: Request, reference: str, server: str) -> dict[str, str]:
    """To the run's pages. `latest` is the latest that nobody has deleted in MLflow."""
    from rai_tracker.tracking.front_page import overview_link, renew_front_page, run_link, view_links

    connection, first = request.connection, request.run(reference)
    earlier = request.catalog.top_level(first.experiment)[-2::-1] if reference == "latest" else []
    for run in chain([first], map(request.catalog.load, earlier)):
        would_send = request.catalog.is_local(run) and not connection.is_own
        if would_send and (home := destination_of(request, run)) is not connection:
            raise RunError(
                f"{run.name} was logged to {home.address}, but MLFLOW_TRACKING_URI names {connection.address}. Give "
                "the first as --tracking-uri to see it there, or the second to copy it."
            )
        run = published(request, run)
        family = request.sweep_of(run) or run
        with connection.calling():
            logged, root = (connection.client.get_run(each.run_id) for each in (run, family))
        if "deleted" not in (logged.info.lifecycle_stage, root.info.lifecycle_stage):
            experiment = logged.info.experiment_id
            renew_front_page(connection, experiment, family)
            links = {"overview": overview_link(root), "run": run_link(experiment, logged.info.run_id)}
            return {name: f"{server}/{link}" for name, link in (links | view_links(experiment, family)).items()}
    raise RunError(f"{first.name} was deleted in MLflow. Restore it there, under State: Deleted, or name another run.")
