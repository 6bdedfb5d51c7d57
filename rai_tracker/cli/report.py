from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("report", "RUN", "Write a run as one self-contained HTML page.")
def command(request: Request, reference: str) -> None:
    """Write one offline page on RUN, for the person who signs it off, to --output or report.html."""
    from rai_tracker.api.reporting import run_report
    from rai_tracker.reporting.documents import policy_field
    from rai_tracker.reporting.terminal.policy import policy_lines

    run, output, policy = run_report(request, reference)
    document = {"run_id": run.run_id, "output": str(output)} | policy_field(policy)
    show(request, lambda: document, lambda: [f"Wrote {output} on {run.name}.", *policy_lines(policy)])
