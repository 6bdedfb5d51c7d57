from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("name", "RUN CLUSTER TEXT [CLUSTER TEXT]...", "Name a run's segments.")
def command(request: Request, reference: str, *words: str) -> None:
    """Name clusters of RUN's model. `predict` then adds a `segment` column. An empty TEXT removes a name.

    A version that is already registered stays as it is: register RUN again to serve the names.
    """
    from rai_tracker.api.naming import name_segments
    from rai_tracker.comparison.references import scored
    from rai_tracker.reporting.terminal.table import aligned

    run = name_segments(request, reference, words)
    names, sizes = scored(run).segment_names, scored(run).sizes
    segments = [{"cluster": number, "name": names.get(number), "rows": rows} for number, rows in sizes.items()]
    table = [("", "rows", "name"), *((number, rows, names.get(number, "")) for number, rows in sizes.items())]
    show(
        request,
        lambda: {"run_id": run.run_id, "segments": segments},
        lambda: [f"The segments of {run.name} ({scored(run).title}):", *aligned(table)],
    )
