"""Bringing MLflow up to date with the local records."""

from contextlib import suppress
from dataclasses import dataclass, field

from rai_tracker.api.request import Request
from rai_tracker.comparison.references import no_runs
from rai_tracker.errors import RunError, TrackingError, Unreachable, suggestion
from rai_tracker.store.databases import sqlite_url
from rai_tracker.store.ledger import intended_destinations
from rai_tracker.store.locks import SweepBusy, coordinating
from rai_tracker.store.runs import Run
from rai_tracker.store.store import Store
from rai_tracker.tracking.connection import OWN, Connection


@dataclass
class Synced:
    published: int = 0
    tracking_uris: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def sync(request: Request) -> Synced:
    """Given a tracking URI, every run goes there. Otherwise each goes where it was meant to."""
    store, experiment = request.store, request.settings.tracking.experiment
    if not store.exists():
        raise no_runs(request.catalog)
    every = store.top_level()
    heads = [head for head in every if experiment in (None, head.experiment)]
    if every and not heads:
        known = dict.fromkeys(head.experiment for head in every)
        raise RunError(f"The store has no runs of the experiment {experiment!r}. {suggestion(str(experiment), known)}")
    intended = intended_destinations(store)
    by_destination: dict[str, list[Run]] = {}
    for head in heads:
        destination = request.connection.destination if request.connection.was_named else intended[head.key]
        by_destination.setdefault(destination, []).append(head)
    synced = Synced()
    for destination, families in by_destination.items():
        uri = sqlite_url(store.root / "mlflow.db") if destination == OWN else destination
        connection = request.connection if request.connection.was_named else Connection(store.root, uri)
        synced.tracking_uris.append(connection.address)
        with connection.environment():
            _publish_all(store, connection, families, synced)
    return synced


def publish(store: Store, connection: Connection, head: Run) -> int:
    """Publish a sweep or an evaluation. A sweep whose coordinator is gone stops being shown as running."""
    from rai_tracker.tracking.writer import FamilyWriter

    if head.state == "running":
        with suppress(SweepBusy), coordinating(store.root, head.name):
            store.mark_interrupted(head.key)
    return FamilyWriter(store, connection, head.key).publish()


def _publish_all(store: Store, connection: Connection, heads: list[Run], synced: Synced) -> None:
    for head in heads:
        try:
            synced.published += publish(store, connection, head)
        except TrackingError as error:
            if str(error) not in synced.errors:
                synced.errors.append(str(error))
            if isinstance(error, Unreachable):
                return


def published(request: Request, run: Run) -> Run:
    """The run with its id in the request's MLflow, where it is published first if need be."""
    if not request.catalog.is_local(run):
        return run
    publish(request.store, request.connection, request.store.head(run.sweep_key) or run)
    return request.catalog.load(run)


def leaderboard_links(request: Request, reference: str, server: str) -> dict[str, str]:
    from rai_tracker.tracking.views import links

    run = published(request, request.run(reference))
    with request.connection.calling():
        return links(server, request.connection.client.get_run(run.run_id).info.experiment_id, run)
