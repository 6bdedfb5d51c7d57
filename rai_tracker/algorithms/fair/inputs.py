"""The groups that a fair estimator is given."""

from typing import Any

import numpy as np
import pandas as pd

from rai_tracker.errors import ConfigError, DataError


def group_columns(sensitive_features: Any, rows: int | None = None) -> list[pd.Series]:
    """One series per sensitive column, from a sequence, an array or a frame."""
    frame = pd.DataFrame(sensitive_features)
    if frame.shape[1] == 0:
        raise ConfigError("A fair algorithm needs groups. Name a column with --sensitive, or pass sensitive_features.")
    if rows is not None and len(frame) != rows:
        raise DataError(f"sensitive_features has {len(frame)} rows, but X has {rows}. Pass one group per row.")
    return [column for _, column in frame.items()]


def group_codes(sensitive_features: Any, rows: int | None = None) -> tuple[np.ndarray, list[np.ndarray]]:
    """Rows by columns of group numbers (-1 for a row in no group), and each column's sorted group values."""
    coded = [pd.factorize(column.to_numpy(), sort=True) for column in group_columns(sensitive_features, rows)]
    return np.column_stack([codes for codes, _ in coded]), [values for _, values in coded]


class Groups:
    """The groups of all sensitive columns, side by side. A row whose group is missing is in none of that column's."""

    def __init__(self, sensitive_features: Any, rows: int) -> None:
        codes, values = group_codes(sensitive_features, rows)
        self.members = np.hstack([codes[:, [at]] == np.arange(len(groups)) for at, groups in enumerate(values)])
        self.sizes = self.members.sum(axis=0)
        self.columns = np.repeat(np.arange(len(values)), [len(groups) for groups in values])
        """The sensitive column of each group."""

    def impact(self, counts: np.ndarray) -> np.ndarray:
        """Per set of rows, from its rows in each group: the worst column's lowest rate over its highest."""
        rates, impact = (counts / self.sizes).T.copy(), np.ones(len(counts))
        for column in np.unique(self.columns):
            own = rates[self.columns == column]
            highest = own.max(axis=0)
            impact = np.minimum(
                impact, np.divide(own.min(axis=0), highest, out=np.ones(len(counts)), where=highest > 0)
            )
        return impact

    def impact_of(self, labels: np.ndarray) -> float:
        """That of the worst cluster."""
        return float(self.impact(np.array([self.members[labels == label].sum(0) for label in np.unique(labels)])).min())
