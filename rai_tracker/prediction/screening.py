"""Release 1.0 stored values that few rows hold. They are taken out here, before such a model is published."""

from dataclasses import replace
from typing import Any

import numpy as np

from rai_tracker.data.disclosure import FEWEST_ROWS, MISSING, shortest_between
from rai_tracker.data.encoding.features import Category, Feature, Number
from rai_tracker.prediction.baseline import BINS
from rai_tracker.prediction.model import Model
from rai_tracker.rules.mixture import Mixture


def screened_model(model: Model) -> Model:
    """Its table is not at hand, but its baselines tell what was common. Axes and groups keep their places."""
    if model.screened:
        return model
    features: list[Feature] = []
    baselines = dict(model.baselines)
    for feature in model.encoder.encodings:
        baseline = baselines[feature.column]
        if isinstance(feature, Category):
            labels, has_gaps = baseline["categories"], bool(baseline["counts"][-1])
            keys = [*model.encoder.keys_of(feature.column, labels), *[""] * has_gaps]
            features.append(feature.keeping(keys, [*labels, *[MISSING] * has_gaps], sum(baseline["counts"])))
        elif isinstance(feature, Number):
            features.append(_roughly_scaled(feature, baseline) if _follows_few_rows(feature, baseline) else feature)
            baselines[feature.column] = _off_halfway(feature.fill, baseline)
    groups = tuple(rule.keeping(model.audited.get(rule.name, ())) for rule in model.encoder.rules)
    encoder, rule = replace(model.encoder, encodings=tuple(features), rules=groups), model.rule
    if isinstance(rule, Mixture):
        rule = rule.without_thin_categories(
            features, features, [model.cluster_sizes[c] for c in rule.clusters.tolist()]
        )
    return replace(model, encoder=encoder, rule=rule, baselines=baselines, screened=True)


def _follows_few_rows(feature: Number, baseline: dict[str, Any]) -> bool:
    """The deciles are far narrower than the spread, and the mean is no farther off than four rows could pull it."""
    [axis], rows = feature.axes, sum(baseline["counts"])
    span = np.ptp([feature.fill, *baseline["edges"]]) / axis.scale
    return bool(span < 0.25 and abs(axis.offset - feature.fill) / axis.scale <= np.sqrt(FEWEST_ROWS / rows) + span)


def _roughly_scaled(feature: Number, baseline: dict[str, Any]) -> Number:
    """One digit of the spread. The ordinary rows stay where they were, which says nothing of how far the others are."""
    [axis] = feature.axes
    fill = feature.fill if sum(baseline["counts"][:-1]) else float(f"{feature.fill:.1g}")
    scale, ordinary = float(f"{axis.scale:.1g}"), (feature.fill - axis.offset) / axis.scale
    return replace(feature, fill=fill, axes=(replace(axis, scale=scale, offset=fill - ordinary * scale),))


def _off_halfway(median: float, baseline: dict[str, Any]) -> dict[str, Any]:
    """Halfway between 0, which many share, and the next amount is half of that amount."""
    edges, counts = list(baseline["edges"]), baseline["counts"]
    at = int(np.searchsorted(edges, median))
    if counts[at] > 2 * sum(counts) / BINS:
        for side in {at - 1, at} & set(range(len(edges))):
            edges[side] = shortest_between(*sorted((edges[side], 0.9 * edges[side] + 0.1 * median)), may_be_low=False)
    return baseline | {"edges": edges}
