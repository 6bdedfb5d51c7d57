"""What MLflow imports to load a stored model, from the copy of this code inside the model's folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rai_tracker.prediction.model import FILE_NAMES, Model


@dataclass(frozen=True)
class ServedModel:
    model: Model

    def predict(self, rows: pd.DataFrame, params: dict[str, Any] | None = None) -> np.ndarray:
        return self.model.predict(rows, ignore_groups=(params or {}).get("ignore_groups", False))


def _load_pyfunc(data_path: str) -> ServedModel:
    return ServedModel(Model.from_files({name: Path(data_path, name).read_bytes() for name in FILE_NAMES}))
