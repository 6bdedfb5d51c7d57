from dataclasses import dataclass

import numpy as np

from rai_tracker.prediction.rules.rule import Rule


@dataclass(frozen=True, kw_only=True, eq=False)
class Network(Rule):
    """A classifier with one hidden layer of rectified units, reading the points and then the groups."""

    kind = "network"
    hidden_weights: np.ndarray
    hidden_bias: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    def affinities(self, points: np.ndarray, groups: np.ndarray) -> np.ndarray:
        hidden = np.hstack([points, groups]) @ self.hidden_weights + self.hidden_bias
        return np.maximum(hidden, 0, out=hidden) @ self.output_weights + self.output_bias
