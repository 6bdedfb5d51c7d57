from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("history", "", "Show an experiment's winners and evaluations over time.")
def command(request: Request) -> None:
    """Show an experiment's winners and evaluations over time: what was changed, and whether it helped.

    The trend is drawn as SVG to --output, or else into the store's charts/.
    """
    from rai_tracker.api.history import run_history
    from rai_tracker.reporting.documents import history_document
    from rai_tracker.reporting.terminal.runs import history_lines

    steps, chart = run_history(request, chart_in_store=True)
    ending = f"Trend chart: {chart}" if chart else "For a trend chart, add --output trend.svg"
    show(
        request, lambda: history_document(steps), lambda: [*history_lines(steps, request.settings.output.rows), ending]
    )
