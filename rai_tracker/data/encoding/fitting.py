"""Settling how a feature column is encoded, from its values."""

import numpy as np

from rai_tracker.data.columns.dates import as_numbers
from rai_tracker.data.columns.values import Levels, Values
from rai_tracker.data.encoding.axis import MISSING, Axis
from rai_tracker.data.encoding.features import Feature
from rai_tracker.data.settings import Space


def fit_feature(column: str, values: Values, space: Space) -> Feature:
    if isinstance(values, Levels):
        if space.encoding == "standard":
            return _indicators(column, values, space.max_categories)
        axis = Axis(column=column, kind="ordinal", categories=values.labels)
        return Feature(column=column, axes=(axis,), slots={key: code for code, key in enumerate(values.keys)})
    is_date = values.dtype.kind == "M"
    numbers = as_numbers(values)
    gaps = np.isnan(numbers)
    present = numbers[~gaps] if gaps.any() else numbers
    fill, offset, scale = -1.0, 0.0, 1.0
    if space.encoding == "standard":
        fill = float(np.median(present)) if len(present) else 0.0
        filled = np.where(gaps, fill, numbers) if gaps.any() else numbers
        offset, scale = (float(filled.mean()), float(filled.std()) or 1.0) if np.ptp(filled) else (fill, 1.0)
    whole = bool((present == np.rint(present)).all())
    axis = Axis(column=column, kind="date" if is_date else "number", offset=offset, scale=scale, whole=whole)
    return Feature(column=column, axes=(axis,), fill=fill, slots={})


def _indicators(column: str, levels: Levels, most: int) -> Feature:
    keys, labels = (*levels.keys, ""), (*levels.labels, MISSING)
    counts = np.append(levels.sizes, len(levels.codes) - levels.sizes.sum())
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
    return Feature(column=column, axes=axes, slots=slots, pool=len(axes) - 1 if pooled else -1)
