from dataclasses import asdict
from typing import Any

import click

from rai_tracker.cli import options
from rai_tracker.cli.output import show


@click.command("sync", short_help="Publish whatever MLflow missed.")
@options.words("")
@options.config_dir
@options.tracking
@options.as_json
def command(words: tuple[str, ...], **given: Any) -> None:
    """Publish each local record that MLflow lacks, once. Also mends a store that was moved.

    Each run goes to the MLflow that it was meant for. With a tracking URI, all of them go there.
    """
    from rai_tracker.api.publishing import sync
    from rai_tracker.errors import TrackingError

    request, _ = options.parse(words, given)
    synced = sync(request)
    where = " and ".join(synced.tracking_uris) or "MLflow"
    if synced.errors:
        raise TrackingError(
            f"{' '.join(synced.errors)} Runs published: {synced.published}; the rest stay in the store."
        )
    show(request, lambda: asdict(synced), lambda: [f"{where} is up to date. Runs published: {synced.published}."])
