import click

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("gate", "RUN", "For CI: fail if a run is under a floor, or worse than a baseline.")
def command(request: Request, reference: str) -> int:
    """Exit with 1 if RUN is outside the limits, under a floor, or worse than the baseline."""
    from rai_tracker.comparison.gate import gate
    from rai_tracker.reporting.terminal.runs import gate_lines

    if request.sets("limits", "scoring", "metric", "objective"):
        raise click.UsageError("gate checks a run as it was scored and limited. For a floor, use --at-least KEY=VALUE.")
    wanted = request.settings.gate
    with request.connection.environment():
        run = request.run(reference)
        baseline = None if wanted.baseline is None else request.run(wanted.baseline)
    verdict = gate(run, wanted.at_least, baseline, wanted.tolerance, wanted.watch)
    show(request, lambda: verdict.model_dump(mode="json"), lambda: gate_lines(run, verdict))
    return 0 if verdict.passed else 1
