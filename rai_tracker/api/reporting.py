"""Writing a run's report."""

import mimetypes
from pathlib import Path
from typing import NamedTuple

from rai_tracker.api.policies import policy_for
from rai_tracker.api.remeasuring import with_stored_model_judged
from rai_tracker.api.request import Request
from rai_tracker.comparison.gate import GateResult
from rai_tracker.comparison.policy_checks import policy_verdict
from rai_tracker.comparison.references import scored
from rai_tracker.data.files.writing import atomic_output, refuse_overwrite
from rai_tracker.errors import ConfigError
from rai_tracker.reporting.html.report import report_html
from rai_tracker.store.runs import Run, outcome_of


class Written(NamedTuple):
    run: Run
    output: Path
    policy: GateResult | None


def run_report(request: Request, reference: str) -> Written:
    settings = request.settings
    output = Path(settings.output.file or "report.html").expanduser()
    with request.connection.environment():
        run = request.run(reference)
        sweep = request.sweep_of(run)
        if outcome_of(run) is None:
            scored(run)
        policy = policy_for(request, run)
        run = with_stored_model_judged(request, run, policy.floors) if policy and policy.floors else run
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
    return Written(run, output, policy_verdict(policy, run) if policy else None)
