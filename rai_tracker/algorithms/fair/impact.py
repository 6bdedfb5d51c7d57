"""Disparate impact while fitting: how evenly the groups of each sensitive column land in a set of rows."""

from typing import Any

import numpy as np

from rai_tracker.algorithms.fair.inputs import group_codes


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
