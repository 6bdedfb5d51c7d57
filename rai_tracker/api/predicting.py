"""Placing new rows with a run's model."""

from pathlib import Path

from rai_tracker.api.models import load_model
from rai_tracker.api.request import Request
from rai_tracker.data.files.writing import atomic_output, refuse_overwrite
from rai_tracker.errors import ConfigError
from rai_tracker.prediction.assign import PredictionSummary, predict_file
from rai_tracker.prediction.model import Model
from rai_tracker.prediction.sql.dialects import find_dialect
from rai_tracker.store.runs import Run


def predict_to_file(request: Request, reference: str, file: str) -> tuple[Run, Model, PredictionSummary, Path]:
    settings = request.settings
    run, model, output = _opened(request, reference, "predict", "the rows with their clusters")
    wanted = settings.predict
    summary = predict_file(
        model,
        Path(file).expanduser(),
        output,
        settings.data,
        ignore_groups=wanted.ignore_groups,
        explain=wanted.explain,
    )
    return run, model, summary, output


def export_to_file(request: Request, reference: str) -> tuple[Run, Model, Path]:
    wanted, ignore_groups = request.settings.export, request.settings.predict.ignore_groups
    find_dialect(wanted.dialect)  # Before any refit.
    run, model, output = _opened(request, reference, "export", "the query")
    query = model.to_sql(wanted.dialect, wanted.table, ignore_groups=ignore_groups, run=run.name)
    with atomic_output(output) as path:
        path.write_bytes(query.encode())
    return run, model, output


def _opened(request: Request, reference: str, command: str, what: str) -> tuple[Run, Model, Path]:
    if (file := request.settings.output.file) is None:
        raise ConfigError(f"{command} needs --output FILE, where it writes {what}.")
    output = Path(file).expanduser()
    with request.connection.environment():
        run = request.run(reference)
        refuse_overwrite(output, request.inputs_of(run))
        return run, load_model(request, run), output
