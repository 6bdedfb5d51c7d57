"""From an estimator's own rule to the one that is scored and stored."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import adjusted_rand_score

from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.encoding.typed import TypedTable
from rai_tracker.rules.fitted import Fitted
from rai_tracker.rules.rule import BLOCK_ROWS, Rule

FAITHFUL = 0.95
"""The adjusted Rand index at which an estimator's rule counts as the one that made the labels."""
_BORDER_ROWS = 400
_GRIDS_TRIED = 64


def exact_rule(rule: Rule, table: TypedTable, published: TypedTable, labels: np.ndarray) -> Rule | None:
    """The rule as it is published, in the numbers of `labels`; None if it misses them, or would give a person away.

    Leaving out only a tiny cluster's centre is not enough: the other centres and the sizes would give it back.
    """
    used, components, sizes = np.unique(rule.components(table), return_inverse=True, return_counts=True)
    if min(sizes.min(), np.unique(labels, return_counts=True)[1].min()) < FEWEST_ROWS:
        return None
    rule = replace(rule.only(used), clusters=commonest(labels, components))
    if agreement(labels, rule.clusters[components]) < FAITHFUL:
        return None
    shown = coarsened(rule, Fitted(table, published, components))
    # Where many rows hold a rare value, as of a diagnosis code, a rule without those values is another model.
    return shown if shown and agreement(labels, shown.place(published)) >= FAITHFUL else None


def coarsened(rule: Rule, fitted: Fitted) -> Rule | None:
    """`rule.published`. Of some equally coarse grids, each component takes the one that moves the fewest rows."""
    if (best := rule.published(fitted)) is None:
        return None
    if np.array_equal(best.place(fitted.published), rule.clusters[fitted.components]):
        return best
    leads = np.concatenate([_leads(rule, block) for _, block in fitted.table.blocks(BLOCK_ROWS)])
    near = np.argsort(leads, kind="stable")[:_BORDER_ROWS]
    border, fitted_in, generator = fitted.published.take(near), fitted.components[near], np.random.default_rng(0)

    def disputing(rounded: Rule) -> np.ndarray:
        """The two components of each row that is moved."""
        pairs = np.column_stack([fitted_in, rounded.components(border)])
        return pairs[np.ptp(rule.clusters[pairs], axis=1) > 0].ravel()

    disputed = disputing(best)
    for grid in range(1, _GRIDS_TRIED):
        if not len(disputed):
            break
        component = generator.choice(disputed)
        before, fitted.grids[component] = fitted.grids[component], grid
        if (other := rule.published(fitted)) and len(again := disputing(other)) <= len(disputed):
            best, disputed = other, again
        else:
            fitted.grids[component] = before
    return best


def _leads(rule: Rule, table: TypedTable) -> np.ndarray:
    """How far each row's cluster is ahead of the next."""
    affinities = rule.affinities(table)
    is_rival = rule.clusters != rule.clusters[affinities.argmax(axis=1), None]
    return affinities.max(axis=1) - np.where(is_rival, affinities, -np.inf).max(axis=1)


def commonest(labels: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each of the codes 0, 1, ..., the label that most of its rows have."""
    names, inverse = np.unique(labels, return_inverse=True)
    counts = np.bincount(codes * len(names) + inverse, minlength=(codes.max() + 1) * len(names))
    return names[counts.reshape(-1, len(names)).argmax(axis=1)]


def agreement(labels: np.ndarray, others: np.ndarray) -> float:
    return 1.0 if np.array_equal(labels, others) else float(adjusted_rand_score(labels, others))
