"""`--like`: a cluster takes the number and the name of the earlier segment that holds the same people."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rai_tracker.algorithms.clustering import NOISE, jaccard_overlaps
from rai_tracker.evaluation.record import Carried, Evaluation

SAME_SEGMENT = 0.5
"""The Jaccard index from which two sets of people are one segment."""


@dataclass(frozen=True, kw_only=True, eq=False)
class EarlierSegments:
    run: str
    labels: np.ndarray
    """This table's rows, as the earlier model places them."""
    numbers: list[int]
    first_free: int
    """Beyond every number that was ever used, so that none comes to mean other people."""
    names: dict[int, str]

    def carried_to(self, labels: np.ndarray) -> Carried:
        """For labels that are numbered by size."""
        from scipy.optimize import linear_sum_assignment  # Slow to import, and most runs do without.

        overlap = jaccard_overlaps(labels, self.labels, labels.max() + 1, self.first_free)
        overlap[overlap < SAME_SEGMENT] = 0
        numbers = np.full(len(overlap), NOISE)
        for cluster, segment in zip(*linear_sum_assignment(overlap, maximize=True), strict=True):
            if overlap[cluster, segment]:
                numbers[cluster] = segment
        is_new = numbers == NOISE
        numbers[is_new] = self.first_free + np.arange(is_new.sum())
        gone = [number for number in self.numbers if number not in numbers]
        names = {number: self.names[number] for number in gone if number in self.names}
        return Carried(
            run=self.run, numbers=numbers.tolist(), new=numbers[is_new].tolist(), gone=gone, gone_names=names
        )

    def fields(self, carried: Carried) -> dict[str, Any]:
        """Of the evaluation."""
        return {
            "like": carried,
            "unused_numbers": sorted(set(range(self.first_free)) - set(carried.numbers)),
            "segment_names": {number: name for number, name in self.names.items() if number in carried.numbers},
        }


def renumbered(labels: np.ndarray, carried: Carried | None) -> np.ndarray:
    return labels if carried is None else np.array([*carried.numbers, NOISE], labels.dtype)[labels]


def first_free_number(evaluation: Evaluation) -> int:
    return max([*evaluation.sizes, *evaluation.unused_numbers], default=NOISE) + 1
