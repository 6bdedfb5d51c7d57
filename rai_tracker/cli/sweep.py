import shlex
import sys

import click

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import next_command, printable, show
from rai_tracker.errors import without_secrets


@options.command("sweep", "[FILE]", "Search a table for its most responsible clustering.")
def command(request: Request) -> int:
    """Search algorithms and hyperparameters for the most responsible clustering, with every trial in MLflow.

    Without a FILE: scikit-learn's diabetes table, auditing sex. Exits with 1 if no trial meets the limits.
    """
    from rai_tracker.api.sweeping import SweepInterrupted, run_sweep
    from rai_tracker.cli.progress import watching
    from rai_tracker.comparison.policy_checks import own_verdict
    from rai_tracker.reporting.documents import sweep_document
    from rai_tracker.reporting.terminal.policy import policy_lines
    from rai_tracker.reporting.terminal.results import sweep_lines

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
    policy = own_verdict(sweep)
    following = f"Next: {next_command(request, 'ui')}  (this sweep is named {sweep.name})"
    show(
        request,
        lambda: sweep_document(sweep, request.connection.address),
        lambda: [*sweep_lines(sweep), *policy_lines(policy), following],
    )
    return 0 if sweep.evaluation and (policy is None or policy.passed) else 1
