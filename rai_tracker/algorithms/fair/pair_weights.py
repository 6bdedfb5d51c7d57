"""The two weights of CCBounds for pairs of rows, one row against many at a time."""

from math import exp

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

from rai_tracker.errors import DataError


def comparable(column: pd.Series) -> np.ndarray:
    """A number or date scaled to 0..1, missing ones being the median; or whole-numbered codes of a category."""
    if is_datetime64_any_dtype(column):
        column = (column - column.min()).dt.total_seconds()
    if is_bool_dtype(column) or not is_numeric_dtype(column):
        return pd.factorize(column)[0].astype(np.int32)
    values = column.astype(float)
    if np.isinf(values).any():
        raise DataError(f"The column {column.name!r} holds an infinite number. Replace it, or leave it blank.")
    scaled = (values - values.min()) / (values.max() - values.min())
    return (scaled.fillna(scaled.median() if scaled.count() else 0) if scaled.hasnans else scaled).to_numpy()


class Similarity:
    """1 / (1 + distance) over the numbers, mixed with the agreement of categories by their shares of the columns."""

    def __init__(self, table: pd.DataFrame) -> None:
        columns = [comparable(column) for _, column in table.infer_objects().items()]
        self.numbers, self.categories = ([values for values in columns if values.dtype.kind == kind] for kind in "fi")
        self.columns = len(columns)

    def __call__(self, row: int, others: np.ndarray) -> np.ndarray:
        squared, agreeing = np.zeros((2, len(others)))
        for values in self.numbers:
            squared += (values[others] - values[row]) ** 2
        for codes in self.categories:
            agreeing += codes[others] == codes[row]
        count = len(self.categories)
        overlap = agreeing / (2 * count - agreeing) if count else 0
        return (len(self.numbers) / (1 + np.sqrt(squared)) + count * overlap) / self.columns


class PairWeights:
    """w+ draws rows with like features together; w- keeps rows with like sensitive values apart."""

    def __init__(self, features: pd.DataFrame, sensitive: pd.DataFrame, repulsion: float = 1.0) -> None:
        self.features, self.sensitive = Similarity(features), Similarity(sensitive)
        share = self.features.columns / (self.features.columns + self.sensitive.columns)
        self.attraction, self.repulsion = exp(share - 1), repulsion * exp(-share)

    def __call__(self, row: int, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.attraction * self.features(row, others), self.repulsion * self.sensitive(row, others)
