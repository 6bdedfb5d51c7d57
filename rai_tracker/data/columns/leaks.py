"""Whether one feature, by itself, tells an outcome or a sensitive column."""

import numpy as np
import pandas as pd

from rai_tracker.data.settings import TELLING_AUC, TELLING_CORRELATION

_MOST_ROWS = 10_000
_FEWEST_ROWS = 10
_MOST_CLASSES = 10


def told_shares(
    features: pd.DataFrame, target: pd.Series, auc: float = TELLING_AUC, correlation: float = TELLING_CORRELATION
) -> dict[str, float]:
    """For each feature, the share of the rows whose class it tells from all others. A number is told wholly or not."""
    if len(target) > _MOST_ROWS:
        drawn = np.random.default_rng(0).choice(len(target), _MOST_ROWS, replace=False)
        features, target = features.take(drawn), target.take(drawn)
    if target.hasnans:
        features, target = features[target.notna()], target.dropna()
    halves = np.random.default_rng(0).integers(2, size=len(target))
    if not isinstance(target.dtype, pd.CategoricalDtype) and target.nunique() > 2:
        ranks = target.rank().to_numpy()
        return {str(name): float(_correlation(own, ranks, halves) >= correlation) for name, own in features.items()}
    classes = pd.factorize(target)[0]
    sizes = np.bincount(classes)
    tested = [c for c in np.argsort(-sizes)[:_MOST_CLASSES] if min(sizes[c], len(classes) - sizes[c]) >= _FEWEST_ROWS]
    places = np.full(len(sizes), len(tested))
    places[tested] = np.arange(len(tested))
    return {
        str(name): float(sizes[tested] @ (_aucs(own, places[classes], len(tested), halves) >= auc) / len(classes))
        for name, own in features.items()
        if tested
    }


def _cells(feature: pd.Series, halves: np.ndarray) -> tuple[np.ndarray, int]:
    """Each row's cell, and how many there are: a number's in order after the gaps, a category's for each half."""
    if isinstance(values := feature.array, pd.Categorical):
        return 2 * (values.codes.astype(np.intp) + 1) + halves, 2 * len(values.categories) + 2
    ranks, distinct = pd.factorize(feature.to_numpy(), sort=True)
    return ranks + 1, len(distinct) + 1


def _orders(feature: pd.Series, rows: np.ndarray, sums: np.ndarray) -> list[np.ndarray]:
    """The cells' dense ranks, by what each says of a target that has these `sums` in them."""
    cells = np.arange(len(rows))
    if not isinstance(feature.dtype, pd.CategoricalDtype):
        # That a value is missing can be what tells, so it counts as the lowest and then as the highest.
        return [cells, np.roll(cells, 1)][: 1 + bool(rows[0])]
    means = np.where(rows > 0, sums / np.maximum(rows, 1), sums.sum() / rows.sum())
    return [np.unique(means[cells ^ 1], return_inverse=True)[1]]  # From the other half, or an id would tell all.


def _aucs(feature: pd.Series, classes: np.ndarray, count: int, halves: np.ndarray) -> np.ndarray:
    cells, size = _cells(feature, halves)
    table = np.bincount(classes * size + cells, minlength=(count + 1) * size).reshape(-1, size)
    rows = table.sum(axis=0)

    def auc(order: np.ndarray, own: np.ndarray) -> float:
        members, others = np.bincount(order, own), np.bincount(order, rows - own)
        area = members @ (others.cumsum() - others / 2) / (members.sum() * others.sum())
        return float(max(area, 1 - area))

    return np.array([max(auc(order, own) for order in _orders(feature, rows, own)) for own in table[:count]])


def _correlation(feature: pd.Series, ranks: np.ndarray, halves: np.ndarray) -> float:
    cells, size = _cells(feature, halves)
    rows, best = np.bincount(cells, minlength=size), 0.0
    for order in _orders(feature, rows, np.bincount(cells, ranks, size)):
        tied = np.bincount(order, rows)
        if np.ptp(guesses := (tied.cumsum() - tied / 2)[order[cells]]):
            best = max(best, abs(np.corrcoef(guesses, ranks)[0, 1]))
    return best
