from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import click

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import next_command, printable, show
from rai_tracker.errors import without_secrets
from rai_tracker.forks import can_fork

if TYPE_CHECKING:
    from rai_tracker.store.runs import Sweep


@options.command("sweep", "[FILE]", "Search a table for its most responsible clustering.")
def command(request: Request) -> int:
    """Search algorithms and hyperparameters for the most responsible clustering, with every trial in MLflow.

    Without a FILE: scikit-learn's diabetes table, auditing sex. Exits with 1 if no trial meets the limits.
    """
    with _forks() if click.get_current_context().obj.owns_process and can_fork() else nullcontext():
        from rai_tracker.api.multirun import is_multirun

        return _multirun(request) if is_multirun(request) else _single(request)


@contextmanager
def _forks() -> Iterator[None]:
    """Each is made once the imports that it shares are done."""
    from rai_tracker.tracking.publisher import publishing_fork

    with publishing_fork():
        import rai_tracker.api.sweeping  # noqa: F401
        from rai_tracker.search.pool import spare_workers

        with spare_workers():
            yield


def _single(request: Request) -> int:
    from rai_tracker.api.sweeping import SweepInterrupted, run_sweep
    from rai_tracker.cli.progress import watching
    from rai_tracker.comparison.policy_checks import own_verdict
    from rai_tracker.reporting.documents import sweep_document
    from rai_tracker.reporting.terminal.runs import policy_lines
    from rai_tracker.reporting.terminal.sweep import sweep_lines

    try:
        with watching() as observer:
            sweep = run_sweep(request, observer)
    except SweepInterrupted as interruption:
        sweep = interruption.sweep
        show(request, lambda: sweep_document(sweep, request.connection.address), lambda: sweep_lines(sweep))
        # A name may hold the time, and is then another one at the next start.
        return _interrupted([] if request.flags.get("name") else ["--name", sweep.name])
    following = f"Next: {next_command(request, 'ui')}  (this sweep is named {sweep.name})"
    show(
        request,
        lambda: sweep_document(sweep, request.connection.address),
        lambda: [*sweep_lines(sweep), *policy_lines(own_verdict(sweep)), following],
    )
    return _status(sweep)


def _multirun(request: Request) -> int:
    from rai_tracker.api.multirun import members
    from rai_tracker.api.sweeping import SweepInterrupted
    from rai_tracker.cli.progress import watching
    from rai_tracker.reporting.documents import sweep_document
    from rai_tracker.reporting.terminal.multirun import multirun_lines

    planned, sweeps, is_interrupted = members(request), [], False
    try:
        for number, member in enumerate(planned, 1):
            print(printable(f"Sweep {number} of {len(planned)}: {member.request.settings.name}"), file=sys.stderr)
            with watching() as observer:
                sweeps.append(member.run(observer))
    except SweepInterrupted as interruption:
        sweeps.append(interruption.sweep)
        is_interrupted = True
    except KeyboardInterrupt:
        is_interrupted = True
    if done := list(zip(planned, sweeps, strict=False)):
        first = planned[0].request
        following = [] if is_interrupted else [f"Next: {next_command(first, 'ui')}"]
        show(
            first,
            lambda: {
                "sweeps": [sweep_document(s, m.request.connection.address) | {"overrides": m.values} for m, s in done]
            },
            lambda: [*multirun_lines([(member.values, sweep) for member, sweep in done]), *following],
        )
    if is_interrupted:
        return _interrupted([])
    return max(map(_status, sweeps))


def _status(sweep: Sweep) -> int:
    from rai_tracker.comparison.policy_checks import own_verdict

    policy = own_verdict(sweep)
    return 0 if sweep.evaluation and (policy is None or policy.passed) else 1


def _interrupted(naming: list[str]) -> int:
    again = shlex.join(["rai-tracker", *map(without_secrets, click.get_current_context().obj.arguments), *naming])
    print(printable(f"Interrupted. Every finished trial is kept. To continue:\n  {again}"), file=sys.stderr)
    return 130
