from dataclasses import asdict

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("sync", "", "Publish whatever MLflow missed.")
def command(request: Request) -> None:
    """Publish each local record that MLflow lacks, once. Also mends a store that was moved.

    Each run goes to the MLflow that it was meant for. With a tracking URI, all of them go there.
    """
    from rai_tracker.api.publishing import sync
    from rai_tracker.errors import TrackingError

    synced = sync(request)
    where = " and ".join(synced.tracking_uris) or "MLflow"
    if synced.errors:
        raise TrackingError(
            f"{' '.join(synced.errors)} Runs published: {synced.published}; the rest stay in the store."
        )
    show(request, lambda: asdict(synced), lambda: [f"{where} is up to date. Runs published: {synced.published}."])
