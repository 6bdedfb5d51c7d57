"""Moves a tree's thresholds to round figures in the table's units, so that its words and SQL are the rule itself."""

from dataclasses import replace

import numpy as np

from rai_tracker.data.dataset import Dataset
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.description.tree_words import shortest_between
from rai_tracker.prediction.baseline import FEWEST_ROWS
from rai_tracker.prediction.rules.tree import Tree


def with_round_limits(tree: Tree, dataset: Dataset, encoder: Encoder) -> Tree:
    """The tree that was grown on `dataset`, for the points of `encoder`. No limit is a value that few rows hold."""
    points, values = np.array([tree.above, tree.at_most]), np.array([tree.above, tree.at_most])
    fitted = points.copy()
    for place, axis in enumerate(tree.axes):
        [feature] = [feature for feature in encoder.encodings if feature.column == dataset.axes[axis].column]
        if dataset.axes[axis].kind not in ("number", "date"):
            continue
        numbers = np.nan_to_num(dataset.numbers(feature.column), nan=feature.fill)
        if feature.transform and (ends := feature.transform.bounds or feature.transform.knots):
            numbers = numbers.clip(ends[0], ends[-1])  # Beyond these, all values have one point.
        for threshold in np.unique(fitted[..., place][np.isfinite(fitted[..., place])]):
            limit = _limit(numbers, dataset.points[:, axis] <= threshold)
            same = fitted[..., place] == threshold
            values[same, place] = limit
            points[same, place] = feature.coordinates(np.array(limit))
    return replace(tree, above=points[0], at_most=points[1], above_value=values[0], at_most_value=values[1])


def _limit(numbers: np.ndarray, is_low: np.ndarray) -> float:
    low, high = float(numbers[is_low].max()), float(numbers[~is_low].min())
    if low.is_integer() and high - low == 1 and np.count_nonzero(numbers == low) >= FEWEST_ROWS:
        return low
    margin = (high - low) / 4  # New rows fall a little beyond the fitted ones.
    return shortest_between(low + margin, high - margin, may_be_low=False)
