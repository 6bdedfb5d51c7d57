"""An experiment's history, and its chart."""

from pathlib import Path

from rai_tracker.api.request import Request
from rai_tracker.comparison.history import Step, history
from rai_tracker.errors import ConfigError
from rai_tracker.evaluation.identity import digest
from rai_tracker.reporting.charts.trend import trend_svg


def run_history(request: Request, *, chart_in_store: bool) -> tuple[list[Step], Path | None]:
    """The steps, and where their chart went: to the output that was asked for, or else into the store."""
    output = request.settings.output.file
    chart = None if output is None else Path(output).expanduser()
    if chart is not None and chart.suffix.lower() != ".svg":
        raise ConfigError(f"--output {chart} must end in .svg.")
    with request.connection.environment():
        steps = history(request.catalog, request.settings.tracking.experiment)
    if chart is None and chart_in_store and request.catalog.store is not None:
        chart = request.store.root / "charts" / f"history-{digest(steps[0].run.experiment)[:8]}.svg"
        chart.parent.mkdir(exist_ok=True)
    if chart is not None:
        drawn = [
            s.run if s.progress is s.run.progress else s.run.model_copy(update={"progress": s.progress}) for s in steps
        ]
        chart.write_bytes(trend_svg(drawn).encode())
    return steps, chart
