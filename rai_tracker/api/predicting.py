"""Placing new rows with a run's model: from Python, to a file, or as SQL."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rai_tracker.api.models import load_model
from rai_tracker.api.request import Request
from rai_tracker.comparison.references import model_run, scored
from rai_tracker.data.chunks import read_chunks
from rai_tracker.data.files.sources import is_file
from rai_tracker.data.files.writing import atomic_output, refuse_overwrite
from rai_tracker.data.settings import ReadOptions
from rai_tracker.data.sql.dialects import find_dialect
from rai_tracker.errors import ConfigError
from rai_tracker.prediction.assign import PredictionSummary, predict_file
from rai_tracker.prediction.model import Model
from rai_tracker.reporting.frames import segments_frame
from rai_tracker.store.runs import Run


class StoredModel:
    """`ignore_groups` lets a fair model do without the sensitive column."""

    def __init__(self, request: Request, run: Run) -> None:
        """Within `request.connection.environment()`. Nothing is read after that."""
        holder = model_run(request.catalog, run)
        self.name, self.run_id = run.name, run.run_id
        self._evaluation, self._model = scored(holder), load_model(request, holder)

    @property
    def segments(self) -> pd.DataFrame:
        """One row per cluster."""
        return segments_frame(self._evaluation)

    def predict(self, data: Any, *, ignore_groups: bool = False, **reading: Any) -> np.ndarray:
        """The cluster of each row of a frame or a file. `reading` takes a file's flags, such as `decimal=","`."""
        model, options = self._model, ReadOptions(**reading)
        if not is_file(data) and options == ReadOptions():
            return model.predict(data, ignore_groups=ignore_groups)
        chunks = read_chunks(data, options, model.encoder)
        return np.concatenate([model.predict_values(chunk.values, ignore_groups=ignore_groups) for chunk in chunks])

    def explain(self, frame: Any, *, ignore_groups: bool = False) -> pd.DataFrame:
        """Each row's `cluster`, its `segment` if any is named, `why` it is there, and the `runner_up`."""
        return self._model.explain(frame, ignore_groups=ignore_groups)

    def to_sql(self, dialect: str = "duckdb", table: str = "people", *, ignore_groups: bool = False) -> str:
        """The query that `export` writes."""
        return self._model.to_sql(dialect, table, ignore_groups=ignore_groups, run=self.name)

    def __repr__(self) -> str:
        return f"<StoredModel {self.name}: {self._evaluation.title}>"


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
