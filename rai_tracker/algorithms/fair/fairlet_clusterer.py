"""What the fairlet methods share: two groups, a ratio, and clusters made of whole fairlets.

A fairlet is a small set of rows whose rarer group is at least `ratio` times the other. Any union of fairlets is too.
"""

from abc import ABC, abstractmethod
from fractions import Fraction
from math import ceil
from typing import Any, Self

import numpy as np
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from rai_tracker.algorithms.fair.inputs import group_codes
from rai_tracker.algorithms.parameters import Clusterer
from rai_tracker.errors import ConfigError


class FairletClusterer(Clusterer, ABC):
    """Fitted: `labels_`, `ratio_` (a Fraction) and `fairlets_` (each row's fairlet; -1 for a row in no group)."""

    ratio: str | float | None
    fairlet_size: int
    random_state: Any

    @abstractmethod
    def _cluster(
        self, points: np.ndarray, minority: np.ndarray, random: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's fairlet and each fairlet's cluster. Rows arrive shuffled, with a mask of the rarer group."""

    def check_groups(self, sensitive_features: Any) -> None:
        self._settled_ratio(self._two_groups(sensitive_features))

    def fit(self, X: Any, y: Any = None, sensitive_features: Any = None) -> Self:
        points = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        points = points - points.mean(axis=0)
        codes = self._two_groups(sensitive_features, len(points))
        self.ratio_ = self._settled_ratio(codes)
        random = check_random_state(self.random_state)
        rows, free = random.permutation(np.flatnonzero(codes >= 0)), codes < 0
        grouped = points[rows]
        fairlets, clusters = self._cluster(grouped, codes[rows] == np.bincount(codes[rows]).argmin(), random)
        self.fairlets_, self.labels_ = np.full((2, len(points)), -1, dtype=np.int64)
        self.fairlets_[rows], self.labels_[rows] = fairlets, clusters[fairlets]
        if free.any():
            self.labels_[free] = pairwise_distances_argmin(points[free], means(grouped, clusters[fairlets]))
        return self

    def _two_groups(self, sensitive_features: Any, rows: int | None = None) -> np.ndarray:
        codes, values = group_codes(sensitive_features, rows)
        if len(values) != 1 or len(values[0]) != 2:
            found = f"{len(values)} columns" if len(values) != 1 else f"{len(values[0])} group(s)"
            raise ConfigError(
                f"{type(self).__name__} needs one sensitive column with two groups, but got {found}. "
                "Use fair_kmeans, which takes any number."
            )
        return codes[:, 0]

    def _settled_ratio(self, codes: np.ndarray) -> Fraction:
        self.check_params()
        few, many = sorted(np.bincount(codes[codes >= 0]).tolist())
        small = max(
            Fraction(1, ceil(many / few)),
            *(Fraction(min(few * q // many, self.fairlet_size - q), q) for q in range(1, self.fairlet_size + 1)),
        )
        if self.ratio is None:
            return small
        ratio = _parsed(self.ratio)
        if ratio > Fraction(few, many):
            raise ConfigError(
                f"ratio={self.ratio} is impossible with groups of {few} and {many} rows. The best possible is "
                f"{few}:{many} (about {few / many:.3f}); leave ratio out to get {small.numerator}:{small.denominator}."
            )
        return ratio


def _parsed(ratio: str | float) -> Fraction:
    try:
        first, colon, second = str(ratio).partition(":")
        if colon:
            value = Fraction(*sorted((int(first), int(second))))
        else:
            value = Fraction(first).limit_denominator(max(100, ceil(1 / Fraction(first))))
    except (ValueError, ZeroDivisionError):
        value = Fraction(0)
    if not 0 < value <= 1:
        raise ConfigError(
            f"ratio={ratio!r} is no ratio. Write it as '1:2' (in quotes in YAML), or as a number above 0 and up to 1."
        )
    return value


def means(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    sizes = np.bincount(labels)
    return np.add.reduceat(points[np.argsort(labels, kind="stable")], np.cumsum(sizes) - sizes) / sizes[:, None]


def representatives(points: np.ndarray, fairlets: np.ndarray, n_clusters: int) -> np.ndarray:
    """Each fairlet's medoid under squared distance, which is the row nearest its mean."""
    sizes = np.bincount(fairlets)
    if n_clusters > len(sizes):
        raise ConfigError(
            f"n_clusters={n_clusters} is impossible, as the groups make only {len(sizes)} fairlets. "
            f"Ask for at most {len(sizes)}."
        )
    spread = np.linalg.norm(points - means(points, fairlets)[fairlets], axis=1)
    return points[np.lexsort((spread, fairlets))[np.cumsum(sizes) - sizes]]


def nearest_centres(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Labels by the nearest of `points[centres]`. Equal centres each keep their own row, so no cluster is empty."""
    labels = pairwise_distances_argmin(points, points[centres])
    labels[centres] = np.arange(len(centres))
    return labels
