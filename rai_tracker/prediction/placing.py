"""The clusters of many rows, without ever holding all of their points."""

from collections.abc import Mapping

import numpy as np

from rai_tracker.data.encoding.blocks import Slotted
from rai_tracker.prediction.model import Model
from rai_tracker.prediction.rules.centres import Centres


def placed(model: Model, slotted: Slotted, codes: Mapping[str, np.ndarray] | None) -> np.ndarray:
    """`Model.place`, a block at a time, so that the points never leave the cache."""
    rule, groups = model.rule_for(slotted.rows, codes)
    if isinstance(rule, Centres) and (labels := _clearly_nearest(rule, slotted, groups)) is not None:
        return labels
    return np.concatenate([rule.place(points, groups[span]) for span, points in slotted.blocks()])


def _clearly_nearest(rule: Centres, slotted: Slotted, groups: np.ndarray) -> np.ndarray | None:
    """None if a row is so near a tie that the order of the sums could decide it."""
    labels = np.empty(slotted.rows, np.int32)
    rounding = 8 * (rule.centres.shape[1] + groups.shape[1] + 8) * np.finfo(float).eps
    constants = np.square(rule.centres).sum() + np.abs(rule.offsets).sum()
    tie = rule.tie
    for span, products, size in slotted.products(rule.centres.T):
        affinities = rule.from_products(products, groups[span])
        best = affinities.argmax(axis=1, keepdims=True)
        near = np.take_along_axis(affinities, best, axis=1) - tie - rounding * (2 * size + constants)
        if np.count_nonzero(affinities < near) != affinities.size - len(best):
            return None
        labels[span] = rule.clusters[best[:, 0]]
    return labels
