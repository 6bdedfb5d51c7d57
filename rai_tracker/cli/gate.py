from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("gate", "RUN", "For CI: fail if a run is under a floor, or worse than a baseline.")
def command(request: Request, reference: str) -> int:
    """Exit with 1 if RUN is outside the limits, under a floor, worse than the baseline, or against the policy."""
    from rai_tracker.api.gating import run_gate
    from rai_tracker.reporting.terminal.runs import gate_lines

    run, verdict = run_gate(request, reference)
    show(request, lambda: verdict.model_dump(mode="json"), lambda: gate_lines(run, verdict))
    return 0 if verdict.passed else 1
