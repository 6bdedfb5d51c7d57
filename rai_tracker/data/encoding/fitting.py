"""Settling how a feature column is encoded, from its values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rai_tracker.data.columns.choosing import Column
from rai_tracker.data.columns.dates import as_numbers
from rai_tracker.data.columns.roles import NamedColumns
from rai_tracker.data.columns.values import Levels, Reading, Values, count_missing
from rai_tracker.data.disclosure import MISSING
from rai_tracker.data.encoding.encoder import Encoder
from rai_tracker.data.encoding.features import Axis, Category, Date, Feature, Number, Scale
from rai_tracker.data.encoding.preparation import fit_transform, repeated_quantities
from rai_tracker.data.settings import Space
from rai_tracker.errors import ConfigError


def fit_features(
    columns: Mapping[str, Values],
    readings: Mapping[str, Reading],
    space: Space,
    transforms: Mapping[str, str],
    weights: Mapping[str, float],
) -> tuple[Feature, ...]:
    """The user's transforms and weights take the place of those that a robust encoding would choose."""
    robust = space.encoding == "robust"
    features = {
        name: _category(name, values, space)
        if isinstance(values, Levels)
        else _number(name, values, readings[name], space, transforms.get(name, "mend" if robust else "none"))
        for name, values in columns.items()
    }
    shared: dict[str, float] = {}
    if robust:
        numbers = {
            name: f.coordinates(f.values(columns[name])) for name, f in features.items() if isinstance(f, Number)
        }
        shared = {name: len(names) ** -0.5 for names in repeated_quantities(numbers) for name in names}
    return tuple(
        replace(feature, weight=weights.get(name, shared.get(name, 1.0))) for name, feature in features.items()
    )


def _category(column: str, values: Levels, space: Space) -> Category:
    if space.encoding != "thesis":
        return _indicators(column, values, space.max_categories)
    axis = Axis(column=column, kind="ordinal", categories=values.labels)
    return Category(column=column, axes=(axis,), slots={key: code for code, key in enumerate(values.keys)})


def _number(column: str, values: np.ndarray, reading: Reading, space: Space, kind: str) -> Number:
    is_date = values.dtype.kind == "M"
    numbers = as_numbers(values)
    present = numbers[~np.isnan(numbers)]
    # A date's zero is arbitrary, so it has no logarithm.
    transform = fit_transform("clip" if is_date and kind == "mend" else kind, present)
    fill, offset, scale = -1.0, 0.0, 1.0
    if space.encoding != "thesis":
        fill = float(np.median(present)) if len(present) else 0.0
        filled = np.where(np.isnan(numbers), fill, numbers)
        filled = filled if transform is None else transform.apply(filled)
        offset, scale = (
            (float(filled.mean()), float(filled.std()) or 1.0) if np.ptp(filled) else (float(filled[0]), 1.0)
        )
    whole = bool((present == np.rint(present)).all())
    axis = Axis(column=column, kind="date" if is_date else "number", offset=offset, scale=scale, whole=whole)
    if reading.order:
        return Scale(column=column, axes=(axis,), fill=fill, transform=transform, words=reading.order)
    return (Date if is_date else Number)(column=column, axes=(axis,), fill=fill, transform=transform)


def _indicators(column: str, levels: Levels, most: int) -> Category:
    keys, labels = (*levels.keys, ""), (*levels.labels, MISSING)
    counts = np.append(levels.sizes, count_missing(levels))
    present = np.flatnonzero(counts)
    members = [[code] for code in present]
    if pooled := len(present) > most:
        by_size = present[np.argsort(-counts[present], kind="stable")]
        members = [*([code] for code in sorted(by_size[: most - 1])), sorted(by_size[most - 1 :])]
    axes = tuple(
        Axis(
            column=column,
            kind="indicator",
            offset=float(counts[codes].sum() / len(levels.codes)),
            categories=tuple(labels[code] for code in codes),
        )
        for codes in members
    )
    slots = {keys[code]: slot for slot, codes in enumerate(members) for code in codes}
    return Category(column=column, axes=axes, slots=slots, pool=len(axes) - 1 if pooled else -1)


def check_treatment(named: NamedColumns, columns: Sequence[Column], space: Space, frozen: Encoder | None) -> None:
    """Refuses a --transform or a --weight that cannot apply."""
    if frozen is not None:
        if named.transforms not in ({}, frozen.transforms) or named.weights not in ({}, frozen.weights):
            raise ConfigError("A frozen model keeps its own --transform and --weight. To change them, fit a new one.")
        return
    by_name = {column.name: column for column in columns}
    for flag, name in [*(("--transform", n) for n in named.transforms), *(("--weight", n) for n in named.weights)]:
        if not (column := by_name[name]).clustered:
            raise ConfigError(
                f"{flag} names {name!r}, which is not clustered on ({column.reason or column.role}). "
                "Remove the flag, or make the column a feature."
            )
    for name, kind in named.transforms.items():
        if (found := by_name[name].kind) != "number" and kind != "none" and (found != "date" or kind == "log"):
            advice = "Use rank or clip." if found == "date" else "If its values have an order, give it with --ordered."
            raise ConfigError(f"--transform {name}={kind} needs numbers, but {name!r} is read as a {found}. {advice}")
    for name, weight in named.weights.items():
        if not 0 < weight < math.inf:
            raise ConfigError(f"--weight {name}={weight:g} must be above 0. To leave a column out, use --drop.")
    if named.weights and space.distance == "gower":
        raise ConfigError(
            "--weight cannot apply under scoring.distance=gower, which gives every column the same range."
        )
