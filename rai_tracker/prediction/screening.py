"""Takes out of a model every value that fewer than five rows hold. A row that holds one is placed as a newcomer."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rai_tracker.data.columns.values import Levels, Values
from rai_tracker.data.dataset import Dataset
from rai_tracker.data.encoding.axis import MISSING
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.encoding.features import Feature
from rai_tracker.data.encoding.groups import GroupRule
from rai_tracker.description.rarity import RARE_VALUE, is_swayed, rare_group
from rai_tracker.description.tallies import OTHER_VALUES
from rai_tracker.description.tree_words import shortest_between
from rai_tracker.prediction.baseline import BINS, FEWEST_ROWS
from rai_tracker.prediction.model import Model
from rai_tracker.prediction.rules.mixture import Mixture
from rai_tracker.prediction.rules.rule import Rule
from rai_tracker.prediction.thin_categories import without_thin_categories

Baselines = Mapping[str, dict[str, Any]]


def screened_dataset(dataset: Dataset, baselines: Baselines) -> Dataset:
    """The same rows, under the encoder that may be stored."""
    groups = {g.name: np.flatnonzero(np.bincount(g.codes) >= FEWEST_ROWS).tolist() for g in dataset.groupings}
    encoder = _screened_encoder(dataset.encoder, baselines, groups, swayed_columns(dataset))
    return replace(dataset, encoder=encoder, axes=encoder.axes, points=points_under(encoder, dataset))


def points_under(encoder: Encoder, dataset: Dataset) -> np.ndarray:
    """The dataset's rows as another encoder of its columns gives them."""
    if encoder.encodings == dataset.encoder.encodings:
        return dataset.points
    return encoder.encode({column: _values(dataset, column) for column in encoder.features}).points


def swayed_columns(dataset: Dataset) -> set[str]:
    return {
        axis.column
        for at, axis in enumerate(dataset.axes)
        if axis.kind in ("number", "date")
        and (is_swayed(dataset.points[:, at]) or dataset.table[axis.column].count() < FEWEST_ROWS)
    }


def screened_rule(rule: Rule, encoder: Encoder, fitted_rows: list[int]) -> Rule:
    """`encoder` is the screened one, and `fitted_rows` counts those of each of the rule's components."""
    return without_thin_categories(rule, encoder, fitted_rows) if isinstance(rule, Mixture) else rule


def screened_model(model: Model) -> Model:
    """For a model of release 1.0, whose table is not at hand: its baselines tell what was common."""
    if model.screened:
        return model
    numbers = [feature for feature in model.encoder.encodings if "edges" in model.baselines[feature.column]]
    swayed = {feature.column for feature in numbers if _looks_swayed(feature, model.baselines[feature.column])}
    encoder = _screened_encoder(model.encoder, model.baselines, model.audited, swayed)
    baselines = {feature.column: _off_halfway(feature.fill, model.baselines[feature.column]) for feature in numbers}
    rule = screened_rule(model.rule, encoder, [model.cluster_sizes[c] for c in model.rule.clusters.tolist()])
    return replace(model, encoder=encoder, rule=rule, baselines=model.baselines | baselines, screened=True)


def _screened_encoder(
    encoder: Encoder, baselines: Baselines, groups: Mapping[str, list[int]], swayed: Collection[str]
) -> Encoder:
    """Axes and groups keep their places, so a rule that was fitted with the whole encoder still applies."""
    encodings = []
    for feature in encoder.encodings:
        baseline = baselines[feature.column]
        if "categories" in baseline:
            feature = _common_categories(encoder, feature, baseline)
        elif feature.column in swayed:
            feature = _roughly_scaled(feature, baseline)
        encodings.append(feature)
    rules = tuple(_common_groups(rule, groups.get(rule.name, [])) for rule in encoder.rules)
    return replace(encoder, encodings=tuple(encodings), rules=rules)


def _common_categories(encoder: Encoder, feature: Feature, baseline: dict[str, Any]) -> Feature:
    labels, keys = set(baseline["categories"]), set(_keys(encoder, feature.column, baseline["categories"]))
    if baseline["counts"][-1]:
        labels, keys = labels | {MISSING}, keys | {""}
    axes = []
    for axis in feature.axes:
        names = [name if name in labels else RARE_VALUE for name in axis.categories]
        axes.append(replace(axis, categories=tuple(names if axis.kind == "ordinal" else dict.fromkeys(names))))
    pool = feature.pool
    if pool >= 0 and round(axes[pool].offset * sum(baseline["counts"])) < FEWEST_ROWS:
        pool = -1
    elif pool >= 0 and axes[pool].categories == (RARE_VALUE,):
        axes[pool] = replace(axes[pool], categories=(OTHER_VALUES,))
    slots = {key: slot for key, slot in feature.slots.items() if key in keys}
    return replace(feature, axes=tuple(axes), slots=slots, pool=pool)


def _common_groups(rule: GroupRule, common: list[int]) -> GroupRule:
    keys, labels = list(rule.keys), list(rule.labels)
    for code in set(range(len(keys))) - set(common):
        labels[code] = rare_group(code)
        keys[code] = (labels[code],) * len(rule.cuts)
    return replace(rule, keys=tuple(keys), labels=tuple(labels))


def _roughly_scaled(feature: Feature, baseline: dict[str, Any]) -> Feature:
    """One digit of the spread. The ordinary rows stay where they were, which says nothing of how far the others are."""
    [axis], gap = feature.axes, np.array([np.nan])
    rough = feature if sum(baseline["counts"][:-1]) else replace(feature, fill=_one_digit(feature.fill))
    scale, ordinary = _one_digit(axis.scale), (feature.transformed(gap)[0] - axis.offset) / axis.scale
    return replace(
        rough, axes=(replace(axis, scale=scale, offset=float(rough.transformed(gap)[0] - ordinary * scale)),)
    )


def _one_digit(number: float) -> float:
    return float(f"{number:.1g}")


def _looks_swayed(feature: Feature, baseline: dict[str, Any]) -> bool:
    """The deciles are far narrower than the spread, and the mean is no farther off than four rows could pull it."""
    [axis], rows = feature.axes, sum(baseline["counts"])
    span = np.ptp([feature.fill, *baseline["edges"]]) / axis.scale
    return bool(span < 0.25 and abs(axis.offset - feature.fill) / axis.scale <= np.sqrt(FEWEST_ROWS / rows) + span)


def _off_halfway(median: float, baseline: dict[str, Any]) -> dict[str, Any]:
    """Halfway between 0, which many share, and the next amount is half of that amount."""
    edges, counts = list(baseline["edges"]), baseline["counts"]
    at = int(np.searchsorted(edges, median))
    if counts[at] > 2 * sum(counts) / BINS:
        for side in {at - 1, at} & set(range(len(edges))):
            edges[side] = shortest_between(*sorted((edges[side], 0.9 * edges[side] + 0.1 * median)), may_be_low=False)
    return baseline | {"edges": edges}


def _keys(encoder: Encoder, column: str, labels: list[str]) -> tuple[str, ...]:
    """Labels are written with a decimal point, whatever the file had."""
    plain = replace(encoder, readings={column: replace(encoder.readings[column], decimal=".")})
    levels = plain.read(pd.DataFrame({column: pd.Series(labels, dtype="str")}), [column])[column]
    assert isinstance(levels, Levels)
    return tuple(levels.keys[code] if code >= 0 else "" for code in levels.codes)


def _values(dataset: Dataset, column: str) -> Values:
    series = dataset.table[column]
    if not isinstance(series.dtype, pd.CategoricalDtype):
        return series.to_numpy()
    labels, codes = series.cat.categories.tolist(), series.cat.codes.to_numpy()
    sizes = np.bincount(codes[codes >= 0], minlength=len(labels))
    return Levels(codes, _keys(dataset.encoder, column, labels), tuple(labels), sizes)
