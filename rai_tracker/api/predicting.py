"""Placing new rows with a run's model."""

from pathlib import Path

from rai_tracker.api.models import load_model
from rai_tracker.api.request import Request
from rai_tracker.data.files.writing import refuse_overwrite
from rai_tracker.errors import ConfigError
from rai_tracker.prediction.assign import PredictionSummary, predict_file
from rai_tracker.prediction.model import Model
from rai_tracker.store.runs import Run


def predict_to_file(request: Request, reference: str, file: str) -> tuple[Run, Model, PredictionSummary, Path]:
    settings = request.settings
    if settings.output.file is None:
        raise ConfigError("predict needs --output FILE, where it writes the rows with their clusters.")
    output = Path(settings.output.file).expanduser()
    with request.connection.environment():
        run = request.run(reference)
        refuse_overwrite(output, request.inputs_of(run))
        model = load_model(request, run)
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
