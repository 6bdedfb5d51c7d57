from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click
from click import option

from rai_tracker.cli import options
from rai_tracker.cli.output import show

if TYPE_CHECKING:
    from rai_tracker.api.request import Request


@click.command("ui", short_help="Open the leaderboard in the MLflow UI.")
@options.words("[RUN]")
@option("--port", type=int, help="[default: 5000]")
@options.tracking
@options.as_json
def command(words: tuple[str, ...], **given: Any) -> None:
    """Serve the MLflow UI on 127.0.0.1, and print the link to the leaderboard of RUN (default: latest).

    With a server as --tracking-uri, only print the link to it.
    """
    from rai_tracker.api.publishing import leaderboard_links
    from rai_tracker.errors import TrackingError

    request, references = options.parse(words, given, most=1)
    connection, port = request.connection, request.settings.ui.port
    with connection.environment(), ExitStack() as stack:
        from rai_tracker.tracking.server import HOST, check_port, serving

        reference = references[0] if references else "latest"
        if connection.is_server:
            _show(request, leaderboard_links(request, reference, connection.address))
            return
        check_port(port)
        links = leaderboard_links(request, reference, f"http://{HOST}:{port}")
        click.echo("Starting the MLflow UI, which takes about ten seconds. Ctrl-C stops it.", err=True)
        server = stack.enter_context(serving(connection, port))
        _show(request, links)
        raise TrackingError(f"The MLflow server ended with status {server.wait()}.")


def _show(request: Request, links: dict[str, str]) -> None:
    show(request, lambda: links, lambda: [f"{name.capitalize() + ':':13}{link}" for name, link in links.items()])
