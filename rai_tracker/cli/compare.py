from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("compare", "RUN [RUN]...", "Set runs side by side, or re-rank one sweep.")
def command(request: Request, *references: str) -> None:
    """Set runs side by side. Given one sweep, rank its trials by an --objective, new weights or new limits.

    RUN is an MLflow run id or its start, a name, NAME:17, NAME:k=4, NAME:fair, latest, previous or best.
    """
    from rai_tracker.api.comparing import run_comparison
    from rai_tracker.comparison.leaderboard import Leaderboard
    from rai_tracker.reporting.documents import leaderboard_document, side_by_side_document
    from rai_tracker.reporting.terminal.runs import leaderboard_lines, side_by_side_lines

    result = run_comparison(request, references)
    if isinstance(result, Leaderboard):
        show(
            request,
            lambda: leaderboard_document(result),
            lambda: leaderboard_lines(result, request.settings.output.rows),
        )
    else:
        show(request, lambda: side_by_side_document(result), lambda: side_by_side_lines(result))
