import shlex
import sys
from typing import Any

import click
from click import option

from rai_tracker.cli import options
from rai_tracker.cli.output import next_command, printable, show, watching
from rai_tracker.errors import without_secrets


@click.command("sweep", short_help="Search a table for its most responsible clustering.")
@options.words("[FILE]")
@options.table
@options.modelling
@options.objective
@option("--trials", type=int, help="Distinct parameter sets in all.  [default: 60]")
@option("--finalists", type=int, help="Top partitions to measure again; 0 skips that.  [default: 5]")
@option("--workers", type=int, help="Trials at once.  [default: the available cores]")
@option("--trial-timeout", type=float, metavar="SECONDS", help="Fail a trial that takes longer.")
@option("--time-limit", type=float, metavar="SECONDS", help="Stop the trials then, and name a winner.")
@option("--name", help="Run the same command with the same name to continue the sweep.")
@options.configuring
@options.tracking
@option("--storage", metavar="URL", help="Optuna's database.  [default: the store's]")
@option("--scheduler", metavar="ADDRESS", help="Run the trials on this Dask cluster.")
@options.as_json
def command(words: tuple[str, ...], **given: Any) -> int:
    """Search algorithms and hyperparameters for the most responsible clustering, with every trial in MLflow.

    Without a FILE: scikit-learn's diabetes table, auditing sex. Exits with 1 if no trial meets the limits.
    """
    from rai_tracker.api.sweeping import SweepInterrupted, run_sweep
    from rai_tracker.reporting.documents import sweep_document
    from rai_tracker.reporting.terminal.results import sweep_lines

    request, _ = options.parse(words, given, most=1, file_first=True)
    try:
        with watching() as observer:
            sweep = run_sweep(request, observer)
    except SweepInterrupted as interruption:
        sweep = interruption.sweep
        show(request, lambda: sweep_document(sweep, request.connection.address), lambda: sweep_lines(sweep))
        naming = [] if request.settings.name else ["--name", sweep.name]
        again = shlex.join(["rai-tracker", *map(without_secrets, click.get_current_context().obj), *naming])
        print(printable(f"Interrupted. Every finished trial is kept. To continue:\n  {again}"), file=sys.stderr)
        return 130
    following = f"Next: {next_command(request, 'ui')}  (this sweep is named {sweep.name})"
    show(request, lambda: sweep_document(sweep, request.connection.address), lambda: [*sweep_lines(sweep), following])
    return 0 if sweep.evaluation else 1
