from contextlib import ExitStack

import click

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("ui", "[RUN]", "Open the leaderboard in the MLflow UI.")
def command(request: Request, reference: str = "latest") -> None:
    """Serve the MLflow UI on 127.0.0.1, with links to the leaderboard of RUN (default: latest) and to Progress.

    With a server as --tracking-uri, only print the links to it.
    """
    from rai_tracker.api.publishing import ui_links
    from rai_tracker.errors import TrackingError

    connection, port = request.connection, request.settings.ui.port
    with connection.environment(), ExitStack() as stack:
        from rai_tracker.tracking.server import HOST, check_port, serving

        if connection.is_server:
            _show(request, ui_links(request, reference, connection.address))
            return
        check_port(port)
        links = ui_links(request, reference, f"http://{HOST}:{port}")
        click.echo("Starting the MLflow UI, which takes about ten seconds. Ctrl-C stops it.", err=True)
        server = stack.enter_context(serving(connection, port))
        _show(request, links)
        raise TrackingError(f"The MLflow server ended with status {server.wait()}.")


def _show(request: Request, links: dict[str, str]) -> None:
    show(request, lambda: links, lambda: [f"{name.capitalize() + ':':13}{link}" for name, link in links.items()])
    click.echo("After a reload MLflow forgets a view's columns: open its link again, or pick it under Views.", err=True)
