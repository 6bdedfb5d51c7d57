"""How one feature column becomes axes of the points."""

from dataclasses import dataclass

import numpy as np

from rai_tracker.data.columns.dates import to_days
from rai_tracker.data.columns.values import Levels, Values
from rai_tracker.data.encoding.axis import MISSING, Axis
from rai_tracker.data.files.cells import recoded
from rai_tracker.data.settings import Space


@dataclass(frozen=True, kw_only=True)
class Feature:
    column: str
    axes: tuple[Axis, ...]
    fill: float = -1.0
    """What stands in for a missing number or date."""
    slots: dict[str, int]
    """A category's key ("" for missing) to its indicator, or to its ordinal code."""
    pool: int = -1
    """The indicator of the rare categories, which unseen ones join."""

    def place(self, levels: Levels) -> tuple[np.ndarray, int]:
        """Each row's slot (-1 for none), and how many rows hold a category that the fit never saw."""
        slots = [self.slots.get(key) for key in levels.keys]
        if None in slots:  # Codes such as 276 among V57 turn into 276.0 when a batch holds numbers only.
            by_number = {_as_number(key): slot for key, slot in self.slots.items()}
            by_number.pop(None, None)
            slots = [self.slots.get(key, by_number.get(_as_number(key))) for key in levels.keys]
        unseen = [code for code, slot in enumerate(slots) if slot is None]
        lookup = [self.pool if slot is None else slot for slot in slots] + [self.slots.get("", self.pool)]
        as_fitted = lookup[:-1] == list(range(len(slots))) and levels.sizes.sum() == len(levels.codes)
        return levels.codes if as_fitted else recoded(lookup, levels.codes), int(levels.sizes[unseen].sum())


def fit_feature(column: str, values: Values, space: Space) -> Feature:
    if isinstance(values, Levels):
        if space.encoding == "standard":
            return _indicators(column, values, space.max_categories)
        axis = Axis(column=column, kind="ordinal", categories=values.labels)
        return Feature(column=column, axes=(axis,), slots={key: code for code, key in enumerate(values.keys)})
    is_date = values.dtype.kind == "M"
    numbers = to_days(values) if is_date else values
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


def _as_number(key: str) -> float | None:
    try:
        return float(key)
    except ValueError:
        return None
