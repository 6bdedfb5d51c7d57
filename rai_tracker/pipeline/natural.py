"""Before any trial: the table's natural segments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rai_tracker.algorithms.algorithm import Algorithm
from rai_tracker.algorithms.clustering import numbered_by_size
from rai_tracker.algorithms.natural.estimator import NaturalSegments
from rai_tracker.algorithms.natural.gaps import FEWEST_ROWS
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.own_columns import encoded_as, measured_columns, prepared_features
from rai_tracker.evaluation.limits import Limits
from rai_tracker.evaluation.record import Natural
from rai_tracker.kernels.threads import serial_libraries


@serial_libraries()  # A sweep that continues on another machine must find the same segments.
def with_natural_segments(
    dataset: Dataset, algorithms: Sequence[Algorithm], limits: Limits, seed: int
) -> tuple[Dataset, list[Algorithm]]:
    """The dataset with each row's natural segment, and the algorithms with `natural` starting from those."""
    if len(dataset) < 2 * FEWEST_ROWS or not dataset.derive(measured_columns):
        return dataset, list(algorithms)
    search = NaturalSegments(min_share=limits.min_cluster_share, min_rows=limits.min_cluster_rows, random_state=seed)
    labels = search.fit_predict(encoded_as(dataset, dataset.derive(prepared_features, "numbers")).points)
    started = [replace(a, estimator=search.restarted()) if a.is_natural else a for a in algorithms]
    return replace(dataset, natural=numbered_by_size(labels)), started


def natural_of(dataset: Dataset) -> Natural | None:
    if dataset.natural is None:
        return None
    sizes = np.bincount(dataset.natural).tolist()
    return Natural(clusters=len(sizes), sizes=sizes, columns=dataset.derive(measured_columns))
