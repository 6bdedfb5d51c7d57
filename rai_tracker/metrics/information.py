"""How much of the table a clustering describes."""

from dataclasses import dataclass

import numpy as np

from rai_tracker.algorithms.classes.information import banded_columns, entropy, gain
from rai_tracker.algorithms.clustering import NOISE, Clustering
from rai_tracker.metrics.contract import Measurement, Metric, clipped


@dataclass(frozen=True, kw_only=True)
class Information(Metric):
    """How much better a row's values can be guessed from its cluster than from the whole table.

    It cannot show the right number of clusters: it grows with every one added, so it compares only models of one count.
    """

    def measure(self, clustering: Clustering) -> Measurement:
        sample, sizes = clustering.sample, np.bincount(clustering.labels[clustering.labels != NOISE])
        gains = [gain(column, sample.labels) for column in sample.dataset.derive(banded_columns)]
        # Unequal sizes count too, or equal parts of one population would describe more than a small class does.
        most_from_sizes = np.log(max(1, len(sizes[sizes > 0])))
        from_sizes = (sizes.sum() * most_from_sizes - entropy(sizes)) / len(clustering.labels)
        gained, most = (
            from_sizes + sum(part.gained for part in gains),
            most_from_sizes + sum(part.most for part in gains),
        )
        return clipped(gained, gained / most if most else 0)
