from typing import Any

import click
from click import option

from rai_tracker.cli import options
from rai_tracker.cli.output import show, watching


@click.command("evaluate", short_help="Score and log one model, existing labels, or an earlier model on new data.")
@options.words("[FILE]")
@options.modelling
@option("--labels", metavar="COLUMN_OR_FILE", help="Score these labels instead of fitting.")
@option("--model", metavar="RUN", help="Score an earlier run's model, frozen, on this file.")
@option("--training-file", metavar="FILE", help="Where that run's table is now, if its model must be refitted.")
@options.table
@option("--name", help="A name for the run.")
@options.configuring
@options.tracking
@options.as_json
def command(words: tuple[str, ...], **given: Any) -> None:
    """Score and log one clustering: of an --algorithm, of existing --labels, or of an earlier --model."""
    from rai_tracker.api.evaluating import run_evaluation
    from rai_tracker.comparison.references import scored
    from rai_tracker.reporting.documents import evaluation_document
    from rai_tracker.reporting.terminal.results import evaluation_lines

    request, _ = options.parse(words, given, most=1, file_first=True)
    with watching() as observer:
        run, _labels = run_evaluation(request, observer)
    show(request, lambda: evaluation_document(scored(run)), lambda: evaluation_lines(run))
