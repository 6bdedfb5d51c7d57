"""How far the clusters tell outcomes apart."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rai_tracker.algorithms.clustering import Clustering, sums_of_squares
from rai_tracker.metrics.contingency import contingency
from rai_tracker.metrics.contract import Measurement, Metric, Situation, clipped


@dataclass(frozen=True, kw_only=True)
class OutcomeSeparation(Metric):
    """The share of an outcome's variance that the clusters explain.

    It cannot show a cause. It also grows with the number of clusters.
    """

    def obstacle(self, situation: Situation) -> str | None:
        return None if situation.dataset.outcomes else "no column is marked as an outcome"

    def measure(self, clustering: Clustering) -> Measurement:
        shares = {column: _explained(clustering, column) for column in clustering.dataset.outcomes}
        mean = sum(shares.values()) / len(shares)
        return replace(clipped(mean, mean), by_column={name: clipped(share, share) for name, share in shares.items()})


def _explained(clustering: Clustering, column: str) -> float:
    values = clustering.dataset.table[column]
    if not (known := values.notna().to_numpy()).any():
        return 0.0
    codes = np.unique(clustering.codes[known], return_inverse=True)[1]
    if isinstance(values.dtype, pd.CategoricalDtype):
        table = contingency(codes, values.cat.codes.to_numpy()[known].astype(np.intp))
        by_chance = float(np.square(table.group_sizes).sum() / len(codes))
        between, total = float(table.count @ table.shares) - by_chance, len(codes) - by_chance
    else:
        [between], [total] = sums_of_squares(clustering.dataset.numbers(column)[known, None], codes)
    return float(between / total) if total > 0 else 0.0
