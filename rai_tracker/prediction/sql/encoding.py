"""The encoder in SQL: from columns to points and groups."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from sqlglot import exp

from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.encoding.features import Feature
from rai_tracker.data.encoding.transforms import Transform
from rai_tracker.prediction.conditions import slot_points
from rai_tracker.prediction.sql.columns import category_codes, group_parts, numbers
from rai_tracker.prediction.sql.steps import Steps
from rai_tracker.prediction.sql.syntax import all_of, first_of, number


def feature_value(steps: Steps, encoder: Encoder, feature: Feature) -> exp.Expr:
    """A number with its gaps filled, or a category's slot."""
    column, reading = feature.column, encoder.readings[feature.column]
    if reading.kind == "category":
        labels = [label for axis in feature.axes for label in axis.categories]
        return category_codes(steps, column, reading, feature.slots, labels, lambda levels: feature.place(levels)[0])
    return steps.named(column, exp.Coalesce(this=numbers(steps, column, reading), expressions=[number(feature.fill)]))


def points(steps: Steps, encoder: Encoder) -> list[exp.Expr]:
    """A working column for each axis."""
    axes = []
    for feature in encoder.encodings:
        value = feature_value(steps, encoder, feature)
        if encoder.kinds[feature.column] == "category":
            slots, table = slot_points(encoder, feature)
            places: list[exp.Expr] = []
            for on_axis in table.T.tolist():
                usual = max(on_axis, key=on_axis.count)
                cases = [
                    (value.eq(int(slot)), number(at)) for slot, at in zip(slots, on_axis, strict=True) if at != usual
                ]
                places.append(exp.cast(first_of(cases, number(usual)), "double", copy=False))
        else:
            [axis] = feature.axes
            if feature.transform:
                value = _transformed(steps, feature.column, value, feature.transform)
            places = [(value - number(axis.offset)) * number(feature.weight / axis.scale)]
        axes += [steps.named(feature.column, place) for place in places]
    return axes


def _transformed(steps: Steps, column: str, value: exp.Expr, transform: Transform) -> exp.Expr:
    if transform.bounds:
        low, high = map(number, transform.bounds)
        value = steps.named(column, first_of([(value < low, low), (value > high, high)], value))
    if transform.unit is not None:  # Not every database has ASINH.
        size = steps.named(column, exp.Abs(this=value.copy()) / number(transform.unit))
        value = steps.named(column, exp.Sign(this=value) * exp.Ln(this=size + exp.Sqrt(this=size * size + 1)))
    if transform.knots:
        knots, ranks = transform.knots, transform.ranks
        lines = [
            (value < number(end), (value - number(start)) * number(slope) + number(rank))
            for (start, end), rank, slope in zip(pairwise(knots), ranks, np.diff(ranks) / np.diff(knots), strict=False)
        ]
        value = steps.named(column, first_of([(value < number(knots[0]), number(ranks[0])), *lines], number(ranks[-1])))
    return value


def groups(steps: Steps, encoder: Encoder, audited: Mapping[str, list[int]]) -> list[exp.Expr]:
    """A 0/1 working column for each counted group."""
    rules, members = {rule.name: rule for rule in encoder.rules}, []
    for name, counted in audited.items():
        keys = [rules[name].keys[group] for group in counted]
        known = [sorted(set(parts)) for parts in zip(*keys, strict=True)]
        found = [
            group_parts(steps, cut, encoder.readings[cut.column], own)
            for cut, own in zip(rules[name].cuts, known, strict=True)
        ]
        for key in keys:
            is_member = all_of(place.eq(own.index(part)) for place, own, part in zip(found, known, key, strict=True))
            members.append(steps.named(name, first_of([(is_member, number(1))], number(0))))
    return members
