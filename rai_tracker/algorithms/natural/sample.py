"""A dataset's rows as the gap test sees them."""

import numpy as np

from rai_tracker.algorithms.natural.gaps import TESTED_ROWS, GapTest
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.own_columns import encoded_as, prepared_features


def gap_test_of(dataset: Dataset) -> GapTest:
    """For `Dataset.derive`. Every clustering is tested on the same one, whatever its seed."""
    rows = dataset.take(tested(dataset, np.arange(len(dataset))))
    return GapTest(encoded_as(rows, dataset.derive(prepared_features, "gaps")).points, seed=0)


def tested(dataset: Dataset, by_row: np.ndarray) -> np.ndarray:
    """The entries of the tested rows."""
    rows = dataset.drawn_rows(TESTED_ROWS)
    return by_row if rows is None else by_row[rows]
