"""What a tree's leaves ask of each column, for its words and its SQL alike."""

from dataclasses import dataclass, replace

import numpy as np

from rai_tracker.data.columns.values import Levels
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.encoding.features import Feature
from rai_tracker.prediction.rules.tree import Tree

UNSEEN = "\0"
"""The key of no category."""


@dataclass(frozen=True)
class Between:
    """`above < value <= at_most`, in the table's units, once a gap is filled."""

    feature: Feature
    above: float
    at_most: float


@dataclass(frozen=True)
class Among:
    """The slots of a category that pass, and those that do not."""

    feature: Feature
    passing: list[int]
    failing: list[int]


def leaf_conditions(tree: Tree, encoder: Encoder) -> list[list[Between | Among]]:
    leaves: list[list[Between | Among]] = [[] for _ in tree.clusters]
    start = 0
    for feature in encoder.encodings:
        read = np.flatnonzero((start <= tree.axes) & (tree.axes < start + len(feature.axes)))
        is_open = np.isinf(tree.above[:, read]) & np.isinf(tree.at_most[:, read])
        for leaf in np.flatnonzero(~is_open.all(axis=1)):
            if encoder.kinds[feature.column] == "category":
                slots, points = slot_points(encoder, feature)
                points = points[:, tree.axes[read] - start]
                passes = ((tree.above[leaf, read] < points) & (points <= tree.at_most[leaf, read])).all(axis=1)
                leaves[leaf].append(Among(feature, slots[passes].tolist(), slots[~passes].tolist()))
            else:
                above, at_most = tree.above_value[leaf, read[0]], tree.at_most_value[leaf, read[0]]
                leaves[leaf].append(Between(feature, float(above), float(at_most)))
        start += len(feature.axes)
    return leaves


def slot_points(encoder: Encoder, feature: Feature) -> tuple[np.ndarray, np.ndarray]:
    """Every slot that a category can fall in, and the point that the encoder itself gives it."""
    keys = (*(key for key in feature.slots if key), UNSEEN)
    levels = Levels(np.arange(-1, len(keys)), keys, keys, np.ones(len(keys), int))
    slots, first = np.unique(feature.place(levels)[0], return_index=True)
    return slots, replace(encoder, encodings=(feature,)).encode({feature.column: levels}).points[first]
