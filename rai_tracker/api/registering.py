"""Registering a run's model, unless the policy stops it."""

from typing import NamedTuple

from rai_tracker.api.models import load_model
from rai_tracker.api.policies import policy_for
from rai_tracker.api.publishing import published
from rai_tracker.api.remeasuring import with_stored_model_judged
from rai_tracker.api.request import Request
from rai_tracker.comparison.gate import GateResult
from rai_tracker.comparison.policy_checks import policy_verdict
from rai_tracker.comparison.references import model_run, scored
from rai_tracker.errors import RunError
from rai_tracker.store.runs import Run
from rai_tracker.tracking.registry import check_registration, policy_tags, register


class Registration(NamedTuple):
    run: Run
    version: int | None
    """None where the policy stopped it, and nothing was written."""
    policy: GateResult | None


def run_registration(request: Request, reference: str, name: str) -> Registration:
    alias = request.settings.registry.alias
    with request.connection.environment():
        check_registration(request.connection.registry, name, alias)
        run, verdict, tags = request.run(reference), None, {}
        policy = policy_for(request, run)
        run = with_stored_model_judged(request, run, policy.floors if policy else ())
        if policy:
            verdict = policy_verdict(policy, run)
            if not verdict.passed:
                return Registration(run, None, verdict)
            tags = policy_tags(policy, verdict)
        evaluation, run = scored(run), model_run(request.catalog, run)
        if evaluation.status != "ok":
            faults = "; ".join(violation.message for violation in evaluation.violations) or evaluation.error
            raise RunError(f"{run.name} is {evaluation.status} ({faults}), so it cannot be registered.")
        files = load_model(request, run).to_files()
        run.run_id = run.evaluation.run_id = published(request, run).run_id
        return Registration(run, register(request.connection, run, files, name, alias, tags), verdict)
