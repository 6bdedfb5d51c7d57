"""The encoder in SQL: from columns to points and groups."""

from collections.abc import Mapping

from sqlglot import exp

from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.encoding.features import Feature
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
            places = [(value - number(axis.offset)) / number(axis.scale) for axis in feature.axes]
        axes += [steps.named(feature.column, place) for place in places]
    return axes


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
