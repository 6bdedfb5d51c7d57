"""Checking a run against floors and a baseline."""

from rai_tracker.api.request import Request
from rai_tracker.comparison.baseline import find_baseline, no_baseline
from rai_tracker.comparison.gate import Verdict, gate
from rai_tracker.errors import ConfigError
from rai_tracker.store.runs import Run


def run_gate(request: Request, reference: str) -> tuple[Run, Verdict]:
    if request.sets("limits", "scoring", "metric", "objective"):
        raise ConfigError("gate checks a run as it was scored and limited. For a floor, use --at-least KEY=VALUE.")
    wanted, baseline = request.settings.gate, None
    with request.connection.environment():
        run = request.run(reference)
        if wanted.baseline is not None:
            experiment, searched = request.settings.tracking.experiment, request.connection.destination
            baseline = find_baseline(request.catalog, run, wanted.baseline, experiment, searched)
    verdict = gate(run, wanted.at_least, baseline, wanted.tolerance, wanted.watch)
    if wanted.baseline is not None and baseline is None:
        verdict.checks.append(no_baseline(request.catalog, wanted.baseline))
    return run, verdict
