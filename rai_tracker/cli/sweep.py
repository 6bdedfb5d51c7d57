"""What `sweep` runs and prints."""

import shlex
import sys

import click

from rai_tracker.api.multirun import members
from rai_tracker.api.request import Request
from rai_tracker.api.sweeping import SweepInterrupted, run_sweep
from rai_tracker.cli.output import printable, show
from rai_tracker.cli.progress import watching
from rai_tracker.comparison.policy_checks import own_verdict
from rai_tracker.config.schema import Tracking
from rai_tracker.errors import without_secrets
from rai_tracker.reporting.documents import sweep_document
from rai_tracker.reporting.terminal.runs import policy_lines
from rai_tracker.reporting.terminal.sweep import multirun_lines, sweep_lines
from rai_tracker.store.runs import Sweep


def single(request: Request) -> int:
    try:
        with watching() as observer:
            sweep, _positions = run_sweep(request, observer)
    except SweepInterrupted as interruption:
        sweep = interruption.sweep
        show(request, sweep_document(sweep, request.connection.address), sweep_lines(sweep))
        # A name may hold the time, and is then another one at the next start.
        return _interrupted([] if request.flags.get("name") else ["--name", sweep.name])
    following = f"Next: {_ui_command(request)}  (this sweep is named {sweep.name})"
    show(
        request,
        sweep_document(sweep, request.connection.address),
        [*sweep_lines(sweep), *policy_lines(own_verdict(sweep)), following],
    )
    return _status(sweep)


def multirun(request: Request) -> int:
    planned, sweeps, is_interrupted = members(request), [], False
    try:
        for number, (member, _) in enumerate(planned, 1):
            print(printable(f"Sweep {number} of {len(planned)}: {member.settings.name}"), file=sys.stderr)
            with watching() as observer:
                sweeps.append(run_sweep(member, observer)[0])
    except KeyboardInterrupt as interruption:
        sweeps += [interruption.sweep] if isinstance(interruption, SweepInterrupted) else []
        is_interrupted = True
    if done := [(member, own.values, sweep) for (member, own), sweep in zip(planned, sweeps, strict=False)]:
        first = done[0][0]
        following = [] if is_interrupted else [f"Next: {_ui_command(first)}"]
        show(
            first,
            {"sweeps": [sweep_document(s, m.connection.address) | {"overrides": v} for m, v, s in done]},
            [*multirun_lines([(values, sweep) for _, values, sweep in done]), *following],
        )
    return _interrupted([]) if is_interrupted else max(map(_status, sweeps))


def _status(sweep: Sweep) -> int:
    policy = own_verdict(sweep)
    return 0 if sweep.evaluation and (policy is None or policy.passed) else 1


def _ui_command(request: Request) -> str:
    """It reaches the same runs as this command."""
    tracking = request.settings.tracking
    store = ["--store", tracking.store] if tracking.store != Tracking().store else []
    uri = [] if tracking.uri is None else ["--tracking-uri", request.connection.address]
    experiment = [] if tracking.experiment is None else ["--experiment", tracking.experiment]
    return shlex.join(["rai-tracker", "ui", *store, *uri, *experiment])


def _interrupted(naming: list[str]) -> int:
    again = shlex.join(["rai-tracker", *map(without_secrets, click.get_current_context().obj.arguments), *naming])
    print(printable(f"Interrupted. Every finished trial is kept. To continue:\n  {again}"), file=sys.stderr)
    return 130
