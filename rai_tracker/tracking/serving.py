"""What MLflow imports to load a stored model, from the copy of this code inside the model's folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import BAD_REQUEST

from rai_tracker.errors import DataError
from rai_tracker.prediction.formats import FILE_NAMES
from rai_tracker.prediction.model import Model


class RowsRefused(MlflowException, DataError):
    """MLflow's server gives its client the message of no other exception than its own."""

    def __init__(self, message: str) -> None:
        super().__init__(message, BAD_REQUEST)


@dataclass(frozen=True)
class ServedModel:
    model: Model

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> np.ndarray | pd.DataFrame:
        """The clusters; from a model with names, a frame of `cluster` and `segment`."""
        try:
            labels = self.model.predict(rows, ignore_groups=(params or {}).get("ignore_groups", False))
        except DataError as error:
            raise RowsRefused(str(error)) from None
        if not self.model.names:
            return labels
        # None, as JSON has a word for it.
        segments = pd.Series([self.model.names.get(label) for label in labels.tolist()], dtype=object)
        named = pd.DataFrame({"cluster": labels, "segment": segments})
        return named.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else named


def _load_pyfunc(data_path: str) -> ServedModel:
    return ServedModel(Model.from_files({name: Path(data_path, name).read_bytes() for name in FILE_NAMES}))
