"""Notices numbers of another size than at the fit, as cents are for a model of euros.

Sizes leave out signs and zeros, which no change of unit moves.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from rai_tracker.data.columns.values import Values
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.evaluation.record import Finding
from rai_tracker.prediction.model import Model

FALSE_ALARMS = 0.01
"""The chance, shared among all the columns, that half of a few ordinary rows lie beyond a limit."""
_TAIL = 0.05
_MOST_BEYOND = 0.15
"""No more of the fitted rows than this lie beyond a limit."""
_VAST, _VAST_SHARE = 10, 0.1
"""So many times the upper limit is wrong even in a part of the rows, or in a single one."""


def usual_sizes(column: pd.Series) -> dict[str, Any]:
    """For a number's baseline: half of its 5th percentile and twice its 95th, to one digit."""
    sizes = np.sort(_sizes(column.to_numpy())) if column.dtype.kind == "f" else np.empty(0)
    if len(sizes) < 4 * FEWEST_ROWS:
        return {}
    tail = max(FEWEST_ROWS - 1, int(_TAIL * len(sizes)))
    return {"sizes": [float(f"{limit:.1g}") for limit in (sizes[tail] / 2, sizes[-1 - tail] * 2)]}


class RangeCheck:
    """Counts over all chunks of a file."""

    def __init__(self, model: Model) -> None:
        numbers = [column for column in model.baselines if model.encoder.readings[column].kind == "number"]
        self._limits = {column: model.baselines[column].get("sizes", (0.0, np.inf)) for column in numbers}
        self._counts = {column: np.zeros(4, np.int64) for column in numbers}

    def add(self, values: Mapping[str, Values]) -> None:
        for column, (low, high) in self._limits.items():
            sizes = _sizes(np.asarray(values[column]))
            beyond = sizes < low, sizes > high, sizes > _VAST * high
            self._counts[column] += np.array([len(sizes), *map(np.count_nonzero, beyond)])

    def findings(self) -> list[Finding]:
        wrong, phrases = {}, []
        for column, counts in self._counts.items():
            (rows, under, over, vast), (low, high) = counts.tolist(), self._limits[column]
            if self._are_most(over, rows) or vast >= _VAST_SHARE * rows > 0:
                wrong[column] = over
                phrases.append(f"{column} is over {high:,.12g} in {over:,} of {rows:,} values")
            elif self._are_most(under, rows):
                wrong[column] = under
                phrases.append(f"{column} is under {low:,.12g} in {under:,} of {rows:,} values")
        message = f"Far from what the model was fitted on: {'; '.join(phrases)}. Check the units."
        return [Finding(code="out_of_range", message=message, details={"columns": wrong})] if wrong else []

    def _are_most(self, beyond: int, rows: int) -> bool:
        return 2 * beyond >= rows > 0 and bdtrc(beyond - 1, rows, _MOST_BEYOND) < FALSE_ALARMS / len(self._limits)


def _sizes(numbers: np.ndarray) -> np.ndarray:
    sizes = np.abs(numbers)
    return sizes[sizes > 0]
