"""Holding a recorded run to its policy: as a gate, in a report, and before it is registered."""

import mimetypes
import shlex
from functools import partial
from pathlib import Path

from rai_tracker.api.policies import policy_for
from rai_tracker.api.remeasuring import remeasured, with_stored_model_judged
from rai_tracker.api.request import Request
from rai_tracker.comparison.gate import Check, GateResult, gate
from rai_tracker.comparison.policy_checks import policy_verdict
from rai_tracker.comparison.references import find_baseline, model_run, scored
from rai_tracker.data.files.writing import atomic_output, refuse_overwrite
from rai_tracker.errors import ConfigError, RunError
from rai_tracker.store.ledger import OWN, Destination, known_destinations
from rai_tracker.store.runs import Run, outcome_of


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
        run = with_stored_model_judged(request, run, policy, wanted.at_least)
        if wanted.baseline is not None:
            experiment = request.settings.tracking.experiment or run.experiment
            baseline = find_baseline(request.catalog, run, wanted.baseline, experiment)
        remeasure = partial(remeasured, request) if wanted.remeasure else None
        verdict = gate(run, wanted.at_least, baseline, wanted.tolerance, wanted.watch, remeasure)
        if wanted.baseline is not None and baseline is None:
            verdict.checks.append(_no_baseline(request, run))
    if policy:
        verdict.policy = policy_verdict(policy, run)
        verdict.checks += [check.model_copy(update={"name": f"policy {check.name}"}) for check in verdict.policy.checks]
    return run, verdict


def _no_baseline(request: Request, run: Run) -> Check:
    """A run is not the first merely because the gate was not told of the MLflow that the run went to."""
    catalog = request.catalog
    known = [str(place) for place, _ in known_destinations(catalog.store, run.family)] if catalog.store else []
    if request.connection.destination not in known and (shared := [place for place in known if place != OWN]):
        address, workspace = Destination.parse(shared[0])
        raise RunError(
            f"There is no baseline in {catalog.place}, but {run.name} was logged to another MLflow or workspace, which "
            f"may have one. Run this with --tracking-uri {shlex.quote(address)}"
            + (f" and MLFLOW_WORKSPACE={workspace}" if workspace else "")
        )
    lacking = "earlier scored run" if request.settings.gate.baseline == "previous" else "other run within the limits"
    message = f"there was no baseline, as the experiment has no {lacking} in {catalog.place}"
    return Check(name="baseline", passed=True, message=message)


def run_report(request: Request, reference: str) -> tuple[Run, Path, GateResult | None]:
    from rai_tracker.reporting.html.report import report_html

    settings = request.settings
    output = Path(settings.output.file or "report.html").expanduser()
    with request.connection.environment():
        run = request.run(reference)
        sweep = request.sweep_of(run)
        if outcome_of(run) is None:
            scored(run)
        policy = policy_for(request, run)
        run = with_stored_model_judged(request, run, policy) if policy else run
    refuse_overwrite(
        output, [*request.inputs_of(run), *([Path(settings.policy).expanduser()] if settings.policy else [])]
    )
    if mimetypes.guess_type(output)[0] not in ("text/html", None):
        raise ConfigError(
            f"--output is {output.name}, but the report is an HTML page. Name it {output.stem}.html. "
            "For a PDF, print that page from a browser."
        )
    with atomic_output(output) as draft:
        draft.write_bytes(report_html(run, sweep, policy).encode())
    return run, output, policy_verdict(policy, run) if policy else None


def run_registration(request: Request, reference: str, name: str) -> tuple[Run, int | None, GateResult | None]:
    """The version is None where the policy stopped it, and nothing was written."""
    from rai_tracker.api.models import load_model
    from rai_tracker.api.publishing import published
    from rai_tracker.tracking.registry import check_registration, policy_tags, register

    alias = request.settings.registry.alias
    with request.connection.environment():
        check_registration(request.connection.registry, name, alias)
        run, verdict, tags = request.run(reference), None, {}
        policy = policy_for(request, run)
        run = with_stored_model_judged(request, run, policy)
        if policy:
            verdict = policy_verdict(policy, run)
            if not verdict.passed:
                return run, None, verdict
            tags = policy_tags(policy, verdict)
        evaluation, run = scored(run), model_run(request.catalog, run)
        if evaluation.status != "ok":
            faults = "; ".join(violation.message for violation in evaluation.violations) or evaluation.error
            raise RunError(f"{run.name} is {evaluation.status} ({faults}), so it cannot be registered.")
        files = load_model(request, run).to_files()
        run.run_id = run.evaluation.run_id = published(request, run).run_id
        return run, register(request.connection, run, files, name, alias, tags), verdict
