"""Correlation clustering with fairness-aware weights (Gullo, La Cava, Mandaglio and Tagarelli, 2022)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_array, validate_data

from rai_tracker.algorithms.fair.inputs import group_columns
from rai_tracker.algorithms.fair.pair_weights import PairWeights
from rai_tracker.algorithms.parameters import Amount, Clusterer, CountOrNone, Share, check_count
from rai_tracker.errors import ConfigError, DataError


@dataclass(frozen=True, kw_only=True)
class Guarantee:
    """Pivot's approximation guarantee holds when mean(w+) + mean(w-) is at least every pair's |w+ - w-|."""

    mean_weight: float
    largest_gap: float
    sampled: bool
    """A sample can miss the largest gap, so then `holds` may be too kind."""

    @property
    def holds(self) -> bool:
        return self.mean_weight >= self.largest_gap


@dataclass(eq=False, repr=False)
class CCBounds(Clusterer):
    """Pivot: a random unplaced row opens a cluster, and takes every unplaced row with w+ >= w- to it.

    It promises no fairness, and the published form (these defaults) is not fair: the first pivot absorbs the whole
    other group. `repulsion` multiplies w-. Rows left after `max_pivots`, in clusters under `min_share` of the rows,
    or in no group join the pivot with the most similar features. X may hold numbers, dates, categories and gaps.

    Fitted: `labels_`, and `pivots_` (each cluster's pivot, as a row position).
    """

    repulsion: Amount = 1.0
    _: KW_ONLY
    min_share: Share = 0.0
    max_pivots: CountOrNone = None
    random_state: Any = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def check_groups(self, sensitive_features: Any) -> None:
        """Any groups will do, as long as some row has one."""
        if not any(column.notna().any() for column in group_columns(sensitive_features)):
            raise ConfigError("CCBounds needs groups, but every sensitive value is missing. Choose another column.")

    def fit(self, X: Any, y: Any = None, sensitive_features: Any = None) -> Self:
        weights, unplaced, rows = self._weights(X, sensitive_features)
        validate_data(self, X, skip_check_array=True)
        clusters: list[np.ndarray] = []
        while len(unplaced) and len(clusters) != self.max_pivots:
            taken = np.greater_equal(*weights(unplaced[0], unplaced))
            taken[0] = True
            clusters.append(unplaced[taken])
            unplaced = unplaced[~taken]
        least = min(self.min_share * rows, max(map(len, clusters)))
        clusters = [members for members in clusters if len(members) >= least]
        self.pivots_ = np.array([members[0] for members in clusters])
        self.labels_ = np.full(rows, -1, dtype=np.int64)
        for label, members in enumerate(clusters):
            self.labels_[members] = label
        if len(left := np.flatnonzero(self.labels_ < 0)):
            best = np.full(len(left), -np.inf)
            for label, pivot in enumerate(self.pivots_):
                similarity = weights.features(pivot, left)
                self.labels_[left[similarity > best]] = label
                best = np.maximum(best, similarity)
        return self

    def guarantee(self, X: Any, sensitive_features: Any, max_rows: int = 2000) -> Guarantee:
        """Over all pairs up to `max_rows` rows, and over a sample of that many beyond. It needs no fit."""
        check_count("max_rows", max_rows)
        weights, grouped, _ = self._weights(X, sensitive_features)
        rows = grouped[:max_rows]
        if len(rows) < 2:
            raise DataError(f"The guarantee is about pairs, but there is {len(rows)} row. Give at least two.")
        total = gap = 0.0
        for position in range(1, len(rows)):
            plus, minus = weights(rows[position], rows[:position])
            total, gap = total + float((plus + minus).sum()), max(gap, float(np.abs(plus - minus).max()))
        pairs = len(rows) * (len(rows) - 1) / 2
        return Guarantee(mean_weight=total / pairs, largest_gap=gap, sampled=len(rows) < len(grouped))

    def _weights(self, X: Any, sensitive_features: Any) -> tuple[PairWeights, np.ndarray, int]:
        """The weights, the rows that have a group in random order, and the number of all rows."""
        self.check_params()
        is_table = isinstance(X, pd.DataFrame) and not X.empty
        table = X if is_table else pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False))
        self.check_groups(sensitive_features)
        sensitive = pd.concat(group_columns(sensitive_features, len(table)), axis=1)
        grouped = check_random_state(self.random_state).permutation(np.flatnonzero(sensitive.notna().any(axis=1)))
        return PairWeights(table, sensitive, self.repulsion), grouped, len(table)
