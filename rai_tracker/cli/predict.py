from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from click import option

from rai_tracker.cli import options
from rai_tracker.cli.output import show


@click.command("predict", short_help="Assign new rows to a run's clusters.")
@options.words("RUN FILE")
@option("--output", metavar="FILE", help="The rows with a cluster column added: CSV, .csv.gz or .parquet.")
@option("--ignore-groups", is_flag=True, default=None, help="Let a fair model do without the sensitive column.")
@options.reading
@options.refitting
@options.tracking
@options.as_json
def command(words: tuple[str, ...], **given: Any) -> None:
    """Assign each row of FILE to a cluster of RUN's model."""
    from rai_tracker.api.models import load_model
    from rai_tracker.data.files.writing import refuse_overwrite
    from rai_tracker.data.settings import ReadOptions
    from rai_tracker.prediction.assign import predict_file
    from rai_tracker.reporting.terminal.results import prediction_lines

    request, [reference, file] = options.parse(words, given, fewest=2, most=2)
    settings = request.settings
    if settings.output.file is None:
        raise click.UsageError("predict needs --output FILE, where it writes the rows with their clusters.")
    output = Path(settings.output.file).expanduser()
    with request.connection.environment():
        run = request.run(reference)
        refuse_overwrite(output, request.inputs_of(run))
        model = load_model(request, run)
    reading = settings.data.part(ReadOptions)
    summary = predict_file(
        model, Path(file).expanduser(), output, reading, ignore_groups=settings.predict.ignore_groups
    )
    document = {"run_id": run.run_id, "output": str(output), "agreement": model.agreement, **asdict(summary)}
    show(request, lambda: document, lambda: prediction_lines(run, model, summary, output))
