from pathlib import Path

import click

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("history", "", "Show an experiment's winners and evaluations over time.")
def command(request: Request) -> None:
    """Show an experiment's winners and evaluations over time, each with its git commit and its change.

    The trend is drawn as SVG to --output, or else into the store's charts/.
    """
    from rai_tracker.comparison.history import history
    from rai_tracker.evaluation.identity import digest
    from rai_tracker.reporting.charts.trend import trend_svg
    from rai_tracker.reporting.documents import history_document
    from rai_tracker.reporting.terminal.runs import history_lines

    output = request.settings.output
    with request.connection.environment():
        steps = history(request.catalog, request.settings.tracking.experiment)
    chart = None if output.file is None else Path(output.file).expanduser()
    if chart is not None and chart.suffix.lower() != ".svg":
        raise click.UsageError(f"--output {chart} must end in .svg.")
    if chart is None and request.catalog.store is not None:
        chart = request.store.root / "charts" / f"history-{digest(steps[0].run.experiment)[:8]}.svg"
        chart.parent.mkdir(exist_ok=True)
    if chart is not None:
        chart.write_bytes(trend_svg([step.run for step in steps]).encode())
    ending = f"Trend chart: {chart}" if chart else "For a trend chart, add --output trend.svg"
    show(request, lambda: history_document(steps), lambda: [*history_lines(steps, output.rows), ending])
