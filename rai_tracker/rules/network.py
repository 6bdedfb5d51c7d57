"""The rule with which releases 1 and 2 imitated labels. Their models are still read; no new one is made."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rai_tracker.data.columns.values import Values
from rai_tracker.data.encoding.typed import SqlRow, TypedTable
from rai_tracker.errors import RunError
from rai_tracker.rules.fitted import Fitted
from rai_tracker.rules.rule import Rule


@dataclass(frozen=True, kw_only=True, eq=False)
class Network(Rule):
    """A classifier with one hidden layer of rectified units, reading the points and then the groups."""

    kind = "network"
    holds = "a neural network"
    by_component = ()
    hidden_weights: np.ndarray
    group_weights: np.ndarray
    hidden_bias: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    @property
    def reads_groups(self) -> bool:
        return bool(self.group_weights.size)

    def published(self, fitted: Fitted) -> None:
        """It remembers its rows."""

    def affinities(self, table: TypedTable) -> np.ndarray:
        hidden = table.points @ self.hidden_weights + table.members @ self.group_weights + self.hidden_bias
        return np.maximum(hidden, 0, out=hidden) @ self.output_weights + self.output_bias

    def why(self, table: TypedTable, read: Mapping[str, Values], best: np.ndarray, second: np.ndarray) -> list[str]:
        return ["no exact reason: this model's rule is a network"] * len(table)

    def sql(self, row: SqlRow) -> str:
        raise RunError(
            "An earlier release stored this model as a network, which has no SQL. "
            "Fit it again with `evaluate --preset` and its config.yaml, and export that."
        )
