from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("export", "RUN", "Write a run's model as one SQL query.")
def command(request: Request, reference: str) -> None:
    """Write RUN's model to --output as one SELECT, which gives the columns of --table and each row's cluster."""
    from rai_tracker.api.predicting import export_to_file

    run, model, output = export_to_file(request, reference)
    dialect, table = request.settings.export.dialect, request.settings.export.table
    document = {"run_id": run.run_id, "output": str(output), "dialect": dialect, "table": table}
    lines = [f"Wrote {run.name} ({model.algorithm}) to {output}, as a {dialect} query of the table {table}."]
    if model.needs_sensitive and not request.settings.predict.ignore_groups:
        lines.append(f"It uses {', '.join(model.needs_sensitive)} to place people; --ignore-groups does without.")
    show(request, lambda: document, lambda: lines)
