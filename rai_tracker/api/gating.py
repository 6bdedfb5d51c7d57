"""Checking a run against floors and a baseline."""

from rai_tracker.api.request import Request
from rai_tracker.comparison.gate import Verdict, gate
from rai_tracker.errors import ConfigError
from rai_tracker.store.runs import Run


def run_gate(request: Request, reference: str) -> tuple[Run, Verdict]:
    if request.sets("limits", "scoring", "metric", "objective"):
        raise ConfigError("gate checks a run as it was scored and limited. For a floor, use --at-least KEY=VALUE.")
    wanted = request.settings.gate
    with request.connection.environment():
        run = request.run(reference)
        baseline = None if wanted.baseline is None else request.run(wanted.baseline)
    return run, gate(run, wanted.at_least, baseline, wanted.tolerance, wanted.watch)
