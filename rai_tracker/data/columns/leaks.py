"""Whether one feature, by itself, tells an outcome or a sensitive column."""

import numpy as np
import pandas as pd

MOST_ROWS = 10_000
TELLING_AUC = 0.98
TELLING_CORRELATION = 0.9
_FEWEST_ROWS = 10
_MOST_CLASSES = 10


def told_share(
    feature: pd.Series, target: pd.Series, auc: float = TELLING_AUC, correlation: float = TELLING_CORRELATION
) -> float:
    """The share of the rows whose class the feature tells from all others. A number is told wholly or not at all."""
    known = target.notna().to_numpy()
    feature, target = feature[known], target[known]
    if not isinstance(target.dtype, pd.CategoricalDtype) and target.nunique() > 2:
        ranks = target.rank().to_numpy()
        guesses = [pd.Series(guess).rank() for guess in _guesses(feature, ranks)]
        return float(any(np.ptp(guess) and abs(np.corrcoef(guess, ranks)[0, 1]) >= correlation for guess in guesses))
    classes = pd.factorize(target)[0]
    sizes = np.bincount(classes)
    tested = [c for c in np.argsort(-sizes)[:_MOST_CLASSES] if min(sizes[c], len(classes) - sizes[c]) >= _FEWEST_ROWS]
    is_category = isinstance(feature.dtype, pd.CategoricalDtype)
    guesses = [] if is_category else _guesses(feature, classes)
    told = [
        sizes[c]
        for c in tested
        if any(_auc(guess, classes == c) >= auc for guess in guesses or _guesses(feature, classes == c))
    ]
    return float(sum(told) / max(1, len(classes)))


def _guesses(feature: pd.Series, target: np.ndarray) -> list[np.ndarray]:
    """What the feature says of the target, as dense ranks. A category's mean comes from the other half of the rows."""
    if not isinstance(feature.dtype, pd.CategoricalDtype):
        ranks, values = pd.factorize(feature, sort=True)
        # That a value is missing can be what tells, so it counts as the lowest and then as the highest.
        return [ranks + 1, ranks % (len(values) + 1)][: 1 + feature.hasnans]
    size = len(feature.cat.categories) + 1
    cells = 2 * (feature.cat.codes.to_numpy(np.intp) + 1) + np.random.default_rng(0).integers(2, size=len(feature))
    rows, sums = np.bincount(cells, minlength=2 * size), np.bincount(cells, target, 2 * size)
    means = np.where(rows > 0, sums / np.maximum(rows, 1), target.mean())
    return [np.unique(means, return_inverse=True)[1][cells ^ 1]]


def _auc(ranks: np.ndarray, is_member: np.ndarray) -> float:
    members, others = np.bincount(ranks, is_member), np.bincount(ranks, ~is_member)
    area = members @ (others.cumsum() - others / 2) / (members.sum() * others.sum())
    return float(max(area, 1 - area))
