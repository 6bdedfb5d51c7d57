from typing import Any

import click

from rai_tracker.cli import options
from rai_tracker.cli.output import show


@click.command("inspect", short_help="Show how a file is read and which columns are used.")
@options.words("FILE")
@options.table
@options.configuring
@options.as_json
def command(words: tuple[str, ...], **given: Any) -> None:
    """Show how a file is read: each column's kind and role, the groups, and every choice made. Clusters nothing."""
    from rai_tracker.api.inspecting import run_inspection
    from rai_tracker.reporting.terminal.results import inspection_lines

    request, _ = options.parse(words, given, most=1, file_first=True)
    inspection = run_inspection(request)
    show(request, lambda: inspection, lambda: inspection_lines(inspection))
