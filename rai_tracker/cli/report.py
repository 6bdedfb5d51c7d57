from pathlib import Path

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("report", "RUN", "Write a run as one self-contained HTML page.")
def command(request: Request, reference: str) -> None:
    """Write one offline page on RUN, for a reviewer who does not know this tool, to --output or report.html."""
    from rai_tracker.comparison.references import scored
    from rai_tracker.data.files.writing import atomic_output, refuse_overwrite
    from rai_tracker.reporting.html.report import report_html

    output = Path(request.settings.output.file or "report.html").expanduser()
    with request.connection.environment():
        run = request.run(reference)
        sweep = request.catalog.sweep_of(run) if run.kind == "trial" else None
    if run.outcome is None:
        scored(run)
    refuse_overwrite(output, request.inputs_of(run))
    with atomic_output(output) as draft:
        draft.write_bytes(report_html(run, sweep).encode())
    show(request, lambda: {"run_id": run.run_id, "output": str(output)}, lambda: [f"Wrote {output} on {run.name}."])
