"""Checking a run against floors, a baseline and a policy."""

from rai_tracker.api.policies import policy_for
from rai_tracker.api.request import Request
from rai_tracker.comparison.baseline import find_baseline, no_baseline
from rai_tracker.comparison.gate import PolicedVerdict, Verdict, gate
from rai_tracker.comparison.policy_checks import policy_verdict
from rai_tracker.errors import ConfigError
from rai_tracker.store.runs import Run


def run_gate(request: Request, reference: str) -> tuple[Run, Verdict]:
    if request.sets("limits", "scoring", "metric", "objective"):
        raise ConfigError("gate checks a run as it was scored and limited. For a floor, use --at-least KEY=VALUE.")
    wanted, baseline = request.settings.gate, None
    with request.connection.environment():
        run = request.run(reference)
        policy = policy_for(request, run)
        policed = policy_verdict(policy, run, request.sweep_of(run)) if policy else None
        if wanted.baseline is not None:
            experiment, searched = request.settings.tracking.experiment, request.connection.destination
            baseline = find_baseline(request.catalog, run, wanted.baseline, experiment, searched)
    verdict = gate(run, wanted.at_least, baseline, wanted.tolerance, wanted.watch)
    if wanted.baseline is not None and baseline is None:
        verdict.checks.append(no_baseline(request.catalog, wanted.baseline))
    if policed is not None:
        checks = [*verdict.checks, *(c.model_copy(update={"name": f"policy {c.name}"}) for c in policed.checks)]
        verdict = PolicedVerdict(passed=verdict.passed and policed.passed, checks=checks, policy=policed)
    return run, verdict
