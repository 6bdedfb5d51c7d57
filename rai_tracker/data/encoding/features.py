"""How one feature column becomes axes of the points."""

from dataclasses import dataclass

import numpy as np

from rai_tracker.data.columns.values import Levels, count_missing
from rai_tracker.data.encoding.axis import Axis
from rai_tracker.data.encoding.transforms import Transform
from rai_tracker.data.files.cells import recoded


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
    transform: Transform | None = None
    weight: float = 1.0
    """Multiplies all of the column's coordinates, last of all."""

    def transformed(self, numbers: np.ndarray) -> np.ndarray:
        filled = np.where(np.isnan(numbers), self.fill, numbers)
        return filled if self.transform is None else self.transform.apply(filled)

    def coordinates(self, numbers: np.ndarray) -> np.ndarray:
        """Of a number or a date, from its values in the table's units."""
        [axis] = self.axes
        return (self.transformed(numbers) - axis.offset) / axis.scale * self.weight

    def place(self, levels: Levels) -> tuple[np.ndarray, int]:
        """Each row's slot (-1 for none), and how many rows hold a category that the fit never saw."""
        slots = [self.slots.get(key) for key in levels.keys]
        if None in slots:  # Codes such as 276 among V57 turn into 276.0 when a batch holds numbers only.
            by_number = {_as_number(key): slot for key, slot in self.slots.items()}
            by_number.pop(None, None)
            slots = [self.slots[key] if key in self.slots else by_number.get(_as_number(key)) for key in levels.keys]
        unseen = [code for code, slot in enumerate(slots) if slot is None]
        lookup = [self.pool if slot is None else slot for slot in slots] + [self.slots.get("", self.pool)]
        as_fitted = lookup[:-1] == list(range(len(slots))) and not count_missing(levels)
        return levels.codes if as_fitted else recoded(lookup, levels.codes), int(levels.sizes[unseen].sum())


def _as_number(key: str) -> float | None:
    try:
        return float(key)
    except ValueError:
        return None
