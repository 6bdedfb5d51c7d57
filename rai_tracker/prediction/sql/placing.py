"""Each kind of rule in SQL: from points, or a tree's conditions, to the cluster."""

from functools import cache

import numpy as np
from sqlglot import exp

from rai_tracker.errors import RunError
from rai_tracker.prediction.conditions import Among, Between, leaf_conditions
from rai_tracker.prediction.model import Model
from rai_tracker.prediction.rules.centres import Centres
from rai_tracker.prediction.rules.mixture import Mixture
from rai_tracker.prediction.rules.tree import Tree
from rai_tracker.prediction.sql.encoding import feature_value, groups, points
from rai_tracker.prediction.sql.steps import Steps
from rai_tracker.prediction.sql.syntax import all_of, first_of, number, one_of, times, total


def cluster(steps: Steps, model: Model, *, uses_groups: bool) -> exp.Expr:
    rule = model.rule if uses_groups else model.blind_rule or model.rule
    if isinstance(rule, Tree):
        tests = _leaves(steps, model, rule)
    elif isinstance(rule, Centres):
        members = groups(steps, model.encoder, model.audited) if uses_groups else []
        tests = _highest(steps, _to_centres(rule, points(steps, model.encoder), members), rule.tie)
    elif isinstance(rule, Mixture):
        tests = _highest(steps, _to_components(rule, points(steps, model.encoder)), rule.tie)
    else:
        raise RunError(
            f"This {model.algorithm} model places rows by a learned rule, which has no SQL. "
            "Fit one with --algorithm rules, or with kmeans or gaussian_mixture, and export that."
        )
    *earlier, last = map(number, rule.clusters)
    return first_of(zip(tests, earlier, strict=True), last)


def _highest(steps: Steps, affinities: list[exp.Expr], tie: float) -> list[exp.Expr]:
    """For each component but the last: that no later one is ahead."""
    named = [steps.named("affinity", affinity) for affinity in affinities]
    return [all_of(own + number(tie) >= other for other in named[at:]) for at, own in enumerate(named[:-1], 1)]


def _to_centres(rule: Centres, axes: list[exp.Expr], members: list[exp.Expr]) -> list[exp.Expr]:
    return [
        total([*map(times, np.r_[2 * centre, -offsets], axes + members), number(-centre @ centre)])
        for centre, offsets in zip(rule.centres, rule.offsets.T, strict=True)
    ]


def _to_components(rule: Mixture, axes: list[exp.Expr]) -> list[exp.Expr]:
    affinities = []
    for mean, factor, log_weight in zip(rule.means, rule.whitening, rule.log_weights, strict=True):
        squares = []
        for weights in (factor if factor.ndim == 2 else np.diag(factor)).T:
            terms = [times(weights[at], axes[at]) for at in np.flatnonzero(weights)]
            squares.append(times(-0.5, exp.Pow(this=total([*terms, number(-mean @ weights)]), expression=number(2))))
        affinities.append(total([*squares, number(log_weight)]))
    return affinities


def _leaves(steps: Steps, model: Model, tree: Tree) -> list[exp.Expr]:
    """The conditions of each leaf but the last. Only the columns that they name are read."""
    features = {feature.column: feature for feature in model.encoder.encodings}
    value_of = cache(lambda column: feature_value(steps, model.encoder, features[column]))

    def tests(condition: Between | Among) -> list[exp.Expr]:
        value = value_of(condition.feature.column)
        if isinstance(condition, Among):
            return [one_of(value, map(number, condition.passing))]
        sides = {
            condition.above: value > number(condition.above),
            condition.at_most: value <= number(condition.at_most),
        }
        return [test for limit, test in sides.items() if np.isfinite(limit)]

    return [all_of(test for part in leaf for test in tests(part)) for leaf in leaf_conditions(tree, model.encoder)[:-1]]
