"""Turns a fit into a model that can be stored: the algorithm's own rule where that shows no row, else a learned one."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin

from rai_tracker.algorithms.fit import Candidate, Fit
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.own_columns import seen_as
from rai_tracker.kernels.threads import serial_libraries
from rai_tracker.prediction.baseline import FEWEST_ROWS, column_baseline
from rai_tracker.prediction.learning import TAUGHT_ROWS, Teacher, learn_rule
from rai_tracker.prediction.model import Model, group_indicators
from rai_tracker.prediction.ranges import usual_sizes
from rai_tracker.prediction.rules.centres import Centres
from rai_tracker.prediction.rules.kinds import RULES
from rai_tracker.prediction.rules.rule import Rule
from rai_tracker.prediction.rules.tree import Tree
from rai_tracker.prediction.screening import screened_dataset, screened_rule, swayed_columns
from rai_tracker.prediction.tree_limits import with_round_limits

FAITHFUL = 0.95
"""The adjusted Rand index at which an estimator's rule counts as the one that made the labels."""


@serial_libraries()  # Or a learned rule would differ with the number of threads that built it.
def build_model(dataset: Dataset, labels: np.ndarray, *, candidate: Candidate | None = None, seed: int = 0) -> Model:
    """`labels` are the dataset's clusters as users see them. Without the candidate behind them, a rule is learned."""
    is_of_use = candidate and (candidate.algorithm.rule != "learned" or hasattr(candidate.estimator(), "predict"))
    fit = candidate.fit(dataset) if candidate and is_of_use else None
    scored, seen = dataset, seen_as(dataset, candidate.algorithm.columns) if candidate else dataset
    baselines = {
        name: column_baseline(scored.table[name]) | usual_sizes(scored.table[name]) for name in scored.features
    }
    dataset = screened_dataset(seen, baselines)
    ruler = dataset.encoder if seen is scored else screened_dataset(scored, baselines).encoder
    audited = {grouping.name: np.flatnonzero(grouping.counted).tolist() for grouping in dataset.audited}
    uses_groups = candidate is not None and candidate.algorithm.places_with_groups
    no_groups = np.empty((len(dataset), 0))
    groups = group_indicators(audited, {g.name: g.codes for g in dataset.audited}) if uses_groups else no_groups

    rule: Rule
    blind_rule: Rule | None = None
    own = _own_rule(dataset, seen, groups, labels, candidate, fit) if candidate and fit else None
    if own is None:
        on_points = (
            candidate is not None and candidate.algorithm.input == "points" and candidate.algorithm.groups == "none"
        )
        teacher = _teacher(dataset, labels, fit.estimator) if fit and on_points else None
        rule, agreement = learn_rule(dataset.points, groups, labels, seed=seed, teacher=teacher)
    else:
        rule, agreement = own
    if uses_groups and isinstance(rule, Centres):
        blind_rule = replace(rule, offsets=rule.offsets[:0])
    elif uses_groups:
        blind_rule, _ = learn_rule(dataset.points, no_groups, labels, seed=seed)

    names, sizes = np.unique(labels, return_counts=True)
    return Model(
        algorithm=candidate.algorithm.name if candidate else "labels",
        encoder=dataset.encoder,
        ruler=None if seen is scored else ruler,
        whole_ruler=None if ruler.encodings == scored.encoder.encodings else scored.encoder,
        rule=rule,
        blind_rule=blind_rule,
        agreement=agreement,
        audited=audited,
        cluster_sizes=dict(zip(names.tolist(), sizes.tolist(), strict=True)),
        baselines={name: baselines[name] for name in dataset.features},
        screened=True,
    )


def _own_rule(
    dataset: Dataset, unscreened: Dataset, groups: np.ndarray, labels: np.ndarray, candidate: Candidate, fit: Fit
) -> tuple[Rule, float] | None:
    """The estimator's rule and its agreement, unless it misses the labels or would give a person away.

    Leaving out only a tiny cluster's centre is not enough: the other centres and the sizes would give it back.
    """
    if candidate.algorithm.rule == "learned":
        return None
    if dataset.space.encoding == "thesis" and swayed_columns(unscreened):  # Its centres are in the table's units.
        return None
    try:
        counted = [np.flatnonzero(g.counted) for g in dataset.audited if candidate.algorithm.places_with_groups]
        rule = RULES[candidate.algorithm.rule].of_estimator(fit.estimator, counted)
        rule = with_round_limits(rule, unscreened, dataset.encoder) if isinstance(rule, Tree) else rule
        components = rule.place(dataset.points, groups)
    except (AttributeError, ValueError):  # A pipeline or a subclass keeps other attributes, or in another space.
        return None
    fitted_rows = dataset.drawn_rows(candidate.algorithm.max_rows)
    fitted = components if fitted_rows is None else components[fitted_rows]
    used = np.unique(components)
    smallest = min(
        np.bincount(fitted, minlength=len(rule.clusters))[used].min(), pd.Series(labels).value_counts().min()
    )
    if smallest < FEWEST_ROWS:
        return None
    clusters = np.array([pd.Series(labels[components == component]).mode()[0] for component in used])
    rule = rule.only(used, clusters)
    if rule.landmarks is not None and _is_a_person(rule.landmarks, unscreened.points):
        return None
    rule = screened_rule(rule, dataset.encoder, np.bincount(fitted)[used].tolist())
    agreement = float(adjusted_rand_score(labels, rule.place(dataset.points, groups)))
    if agreement < FAITHFUL:
        return None
    return rule, agreement


def _is_a_person(centres: np.ndarray, points: np.ndarray) -> bool:
    """Whether a centre is a row that few people share, as a medoid or a freshly moved mini-batch centre is."""
    for centre, nearest in zip(centres, points[pairwise_distances_argmin(centres, points)], strict=True):
        if np.allclose(centre, nearest, atol=1e-6) and (points == nearest).all(axis=1).sum() < FEWEST_ROWS:
            return True
    return False


def _teacher(dataset: Dataset, labels: np.ndarray, estimator: Any) -> Teacher | None:
    """The estimator's `predict` in the users' cluster numbers, where it has one that gives the labels."""
    if len(dataset) >= TAUGHT_ROWS or not hasattr(estimator, "predict"):
        return None

    def predict(points: np.ndarray) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(estimator.predict(points.copy()))

    raw = predict(dataset.points)
    if adjusted_rand_score(labels, raw) < FAITHFUL:
        return None
    numbers = pd.Series(labels).groupby(raw).agg(lambda cluster: cluster.mode()[0])
    # A label that no real row has gets a number that no cluster has, and so is not taught.
    return lambda points: numbers.reindex(predict(points), fill_value=labels.max() + 1).to_numpy()
