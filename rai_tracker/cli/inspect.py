from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("inspect", "FILE", "Show how a file is read and which columns are used.")
def command(request: Request) -> None:
    """Show how a file is read: each column's kind and role, the groups, and every choice made. Clusters nothing."""
    from rai_tracker.api.inspecting import run_inspection
    from rai_tracker.reporting.terminal.results import inspection_lines

    inspection = run_inspection(request)
    show(request, lambda: inspection, lambda: inspection_lines(inspection))
