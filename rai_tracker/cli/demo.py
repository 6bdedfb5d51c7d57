import shlex
import sys
from typing import Any

import click

from rai_tracker.cli import sweep

_FLAGS = ("--sensitive", "sex", "--outcome", "left", "--name", "demo")


@click.command(
    "demo", short_help="Write made-up customers, and sweep them.", context_settings={"ignore_unknown_options": True}
)
@click.argument("more", nargs=-1, type=click.UNPROCESSED, metavar="[FLAGS OF SWEEP]...")
@click.pass_context
def command(context: click.Context, more: tuple[str, ...]) -> Any:
    """Write two tables of made-up shop customers here, customers.csv and next-quarter.csv, and sweep the first."""
    from rai_tracker.data.files.demo import write_customers

    first, later = write_customers()
    arguments = [first, *_FLAGS]
    print(f"Wrote {first} and {later}, both made up. Now: rai-tracker sweep {shlex.join(arguments)}", file=sys.stderr)
    with sweep.command.make_context("sweep", [*arguments, *more], parent=context.parent) as inner:
        return sweep.command.invoke(inner)
