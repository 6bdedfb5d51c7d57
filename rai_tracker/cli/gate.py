from typing import Any

import click
from click import option

from rai_tracker.cli import options
from rai_tracker.cli.output import show


@click.command("gate", short_help="For CI: fail if a run is under a floor, or worse than a baseline.")
@options.words("RUN")
@option("--at-least", multiple=True, metavar="KEY=VALUE", help="A floor on rai, an aspect or a score.")
@option("--baseline", metavar="RUN", help="rai may not fall below this run's.")
@option("--tolerance", type=float, help="How far it may fall all the same.  [default: 0.01]")
@options.config_dir
@options.tracking
@options.as_json
def command(words: tuple[str, ...], **given: Any) -> int:
    """Exit with 1 if RUN is outside the limits, under a floor, or worse than the baseline."""
    from rai_tracker.comparison.gate import gate
    from rai_tracker.reporting.terminal.runs import gate_lines

    request, [reference] = options.parse(words, given, fewest=1, most=1)
    if request.sets("limits", "scoring", "metric", "objective"):
        raise click.UsageError("gate checks a run as it was scored and limited. For a floor, use --at-least KEY=VALUE.")
    wanted = request.settings.gate
    with request.connection.environment():
        run = request.run(reference)
        baseline = None if wanted.baseline is None else request.run(wanted.baseline)
    verdict = gate(run, wanted.at_least, baseline, wanted.tolerance, wanted.watch)
    show(request, lambda: verdict.model_dump(mode="json"), lambda: gate_lines(run, verdict))
    return 0 if verdict.passed else 1
