"""Checking a run against floors, a baseline and a policy."""

from functools import partial

from rai_tracker.api.policies import policy_for
from rai_tracker.api.remeasuring import remeasured, with_stored_model_judged
from rai_tracker.api.request import Request
from rai_tracker.comparison.baseline import find_baseline, no_baseline
from rai_tracker.comparison.gate import GateResult, PolicedGateResult, gate
from rai_tracker.comparison.policy_checks import policy_verdict
from rai_tracker.errors import ConfigError
from rai_tracker.store.runs import Run


def run_gate(request: Request, reference: str) -> tuple[Run, GateResult]:
    if request.sets("limits", "scoring", "metric", "objective"):
        raise ConfigError("gate checks a run as it was scored and limited. For a floor, use --at-least KEY=VALUE.")
    wanted, baseline = request.settings.gate, None
    if wanted.remeasure and wanted.baseline is None:
        raise ConfigError(
            "--remeasure scores a baseline again, but there is none. Add --baseline previous, or another RUN."
        )
    with request.connection.environment():
        run = request.run(reference)
        policy = policy_for(request, run)
        run = with_stored_model_judged(request, run, [*wanted.at_least, *(policy.floors if policy else ())])
        policed = policy_verdict(policy, run) if policy else None
        if wanted.baseline is not None:
            experiment, searched = request.settings.tracking.experiment, request.connection.destination
            baseline = find_baseline(request.catalog, run, wanted.baseline, experiment, searched)
        remeasure = partial(remeasured, request) if wanted.remeasure else None
        verdict = gate(run, wanted.at_least, baseline, wanted.tolerance, wanted.watch, remeasure)
    if wanted.baseline is not None and baseline is None:
        verdict.checks.append(no_baseline(request.catalog, wanted.baseline))
    if policed is not None:
        checks = [*verdict.checks, *(c.model_copy(update={"name": f"policy {c.name}"}) for c in policed.checks)]
        verdict = PolicedGateResult(
            passed=verdict.passed and policed.passed, checks=checks, against=verdict.against, policy=policed
        )
    return run, verdict
