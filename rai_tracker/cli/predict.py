from dataclasses import asdict

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("predict", "RUN FILE", "Assign new rows to a run's clusters.")
def command(request: Request, reference: str, file: str) -> None:
    """Assign each row of FILE to a cluster of RUN's model. The --output is .csv, .tsv (also .gz) or .parquet."""
    from rai_tracker.api.predicting import predict_to_file
    from rai_tracker.reporting.terminal.results import prediction_lines

    run, model, summary, output = predict_to_file(request, reference, file)
    document = {"run_id": run.run_id, "output": str(output), "agreement": model.agreement, **asdict(summary)}
    document["findings"] = [finding.model_dump() for finding in summary.findings]
    show(request, lambda: document, lambda: prediction_lines(run, model, summary, output))
