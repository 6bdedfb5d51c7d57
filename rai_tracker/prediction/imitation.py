"""A linear rule that imitates labels, for algorithms whose own rule would need the training rows."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from rai_tracker.algorithms.clustering import NOISE
from rai_tracker.algorithms.publishing import agreement, coarsened
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.encoding.typed import TypedTable
from rai_tracker.rules.fitted import Fitted
from rai_tracker.rules.linear import Linear
from rai_tracker.rules.rule import Rule

_SAMPLED_ROWS = 20_000
_HELD_OUT_EVERY = 5
_PIECES = (3, 8)
"""Per cluster, where straight borders do not serve."""
_PIECE_ROWS = 20
_ROWS_PER_WEIGHT = 3
"""With more weights than this allows, further pieces would let the rule remember its rows."""
_WEAK_PENALTY = 30.0
"""A strong one pulls the weights towards the clusters' means, which tell more of their rows than a border does."""
_GOOD_ENOUGH, _WORTH_MORE_PIECES = 0.95, 0.03


def imitating_rule(table: TypedTable, labels: np.ndarray, seed: int) -> tuple[Rule, float]:
    """The rule, and its adjusted Rand index on a fifth of the rows before it saw them.

    Rows of clusters too small to describe take no part, so the rule never names those clusters.
    """
    order = np.random.default_rng(seed).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")][:: 1 + len(labels) // _SAMPLED_ROWS]
    table, labels = table.take(order), labels[order]
    is_held_out = np.arange(len(labels)) % _HELD_OUT_EVERY == 0
    names, sizes = np.unique(labels, return_counts=True)
    is_taught = np.isin(labels, clusters := names[sizes >= FEWEST_ROWS])
    if len(clusters) < 2:
        rule = _linear(table, clusters if len(clusters) else np.array([NOISE]), np.zeros((1, _inputs(table))), [0.0])
        return rule, agreement(labels, rule.place(table))

    def held_out_agreement(pieces: int) -> float:
        rows = np.flatnonzero(is_taught & ~is_held_out)
        rule = _regression(table.take(rows), labels[rows], pieces, seed)
        return agreement(labels[is_held_out], rule.place(table.take(np.flatnonzero(is_held_out))))

    chosen, reached = 1, held_out_agreement(1)
    for pieces in _PIECES:
        if reached >= _GOOD_ENOUGH or pieces * len(clusters) * _inputs(table) * _ROWS_PER_WEIGHT > len(labels):
            break
        if (again := held_out_agreement(pieces)) > reached + _WORTH_MORE_PIECES:
            chosen, reached = pieces, again
    return _regression(table.take(np.flatnonzero(is_taught)), labels[is_taught], chosen, seed), reached


def _regression(table: TypedTable, labels: np.ndarray, pieces: int, seed: int) -> Rule:
    """A multinomial logistic regression on the pieces into which k-means cuts each cluster, as it is published."""
    inputs = np.hstack([table.points, table.members])
    centre, scale = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 1)  # A rare category is not blown up.
    inputs = (inputs - centre) / scale
    piece_of = labels * pieces
    with warnings.catch_warnings(action="ignore"):  # It need not converge, and identical rows give fewer pieces.
        for cluster in np.unique(labels):
            rows = labels == cluster
            if (count := min(pieces, int(rows.sum()) // _PIECE_ROWS)) > 1:
                piece_of[rows] += KMeans(count, n_init=1, random_state=seed).fit_predict(inputs[rows])
        regression = LogisticRegression(C=_WEAK_PENALTY, max_iter=200).fit(inputs, piece_of)
    weights, constants = regression.coef_ / scale, regression.intercept_
    if len(weights) == 1:  # Of two classes, scikit-learn gives only the second's lead.
        weights, constants = np.vstack([0 * weights, weights]), np.append(0.0, constants)
    rule = _linear(table, regression.classes_ // pieces, weights, constants - weights @ centre)
    used, components = np.unique(rule.components(table), return_inverse=True)
    return coarsened(rule.only(used), Fitted(table, table, components)) or rule


def _linear(
    table: TypedTable, clusters: np.ndarray, weights: np.ndarray, constants: np.ndarray | list[float]
) -> Linear:
    on_axes, on_groups = np.hsplit(weights, [table.width])
    return Linear(clusters=clusters, weights=on_axes, offsets=on_groups, constants=np.asarray(constants))


def _inputs(table: TypedTable) -> int:
    return table.width + sum(map(len, table.counted.values()))
