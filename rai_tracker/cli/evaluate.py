from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("evaluate", "[FILE]", "Score and log one model, existing labels, or an earlier model on new data.")
def command(request: Request) -> None:
    """Score and log one clustering: of an --algorithm, of existing --labels, or of an earlier --model."""
    from rai_tracker.api.evaluating import run_evaluation
    from rai_tracker.cli.progress import watching
    from rai_tracker.comparison.policy_checks import own_verdict
    from rai_tracker.reporting.documents import evaluated_document, policy_field
    from rai_tracker.reporting.terminal.policy import policy_lines
    from rai_tracker.reporting.terminal.results import evaluation_lines

    with watching() as observer:
        run, _labels = run_evaluation(request, observer)
    policy = own_verdict(run)
    show(
        request,
        lambda: evaluated_document(run) | policy_field(policy),
        lambda: [*evaluation_lines(run), *policy_lines(policy)],
    )
