"""How the values of sensitive columns are cut into groups."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rai_tracker.data.columns.dates import as_numbers, day_text
from rai_tracker.data.columns.values import Levels, Values
from rai_tracker.data.encoding.axis import MISSING
from rai_tracker.data.files.cells import cell_text


@dataclass(frozen=True, kw_only=True)
class Cut:
    """One column's groups: the bands between `edges`, or without edges each value."""

    column: str
    edges: tuple[float, ...] = ()
    edge_goes_up: bool = True

    def levels(self, values: Values) -> Levels:
        if isinstance(values, Levels):
            return values
        numbers, show = as_numbers(values), day_text if values.dtype.kind == "M" else cell_text
        present = ~np.isnan(numbers)
        if self.edges:
            edges = np.array(self.edges)
            texts = [show(edge) for edge in self.edges]
            over, under = (">=", "<") if self.edge_goes_up else (">", "<=")
            between = "{} to <{}" if self.edge_goes_up else ">{} to {}"
            names = [under + texts[0], *(between.format(*pair) for pair in pairwise(texts)), over + texts[-1]]
            codes = np.searchsorted(edges, numbers, side="right" if self.edge_goes_up else "left")
        else:
            distinct = np.unique(numbers[present])
            names, codes = [show(value) for value in distinct], np.searchsorted(distinct, numbers)
        sizes = np.bincount(codes[present], minlength=len(names))
        return Levels(np.where(present, codes, -1), tuple(names), tuple(names), sizes)


def fit_cut(column: str, values: Values, bands: tuple[float, ...], max_values: int) -> Cut:
    if bands or isinstance(values, Levels):
        return Cut(column=column, edges=bands)
    numbers = as_numbers(values)
    numbers = numbers[~np.isnan(numbers)]
    if len(np.unique(numbers)) <= max_values:
        return Cut(column=column)
    # The lower neighbour splits the rows as the interpolated quartile does, and reads better.
    quartiles = np.unique(np.quantile(numbers, [0.25, 0.5, 0.75], method="lower"))
    inner = quartiles[quartiles < numbers.max()]
    if not len(inner):  # Three quarters of the rows sit at the maximum.
        return Cut(column=column, edges=(float(numbers.max()),))
    return Cut(column=column, edges=tuple(inner.tolist()), edge_goes_up=False)


@dataclass(frozen=True, kw_only=True)
class GroupRule:
    """The groups of one column or intersection. A group's key has one part per cut; "" is missing."""

    name: str
    cuts: tuple[Cut, ...]
    keys: tuple[tuple[str, ...], ...] = ()
    labels: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(cut.column for cut in self.cuts)

    def assign(self, values: Mapping[str, Values]) -> tuple["GroupRule", np.ndarray]:
        """This rule with any new groups added after the known ones, and each row's group in it."""
        parts = [cut.levels(values[cut.column]) for cut in self.cuts]
        combined = np.zeros(len(parts[0].codes), np.int64)
        for part in parts:
            size = len(part.keys) + 1
            _, first, combined = np.unique(combined * size + part.codes % size, return_index=True, return_inverse=True)
        position, labels = {key: code for code, key in enumerate(self.keys)}, list(self.labels)
        recode = np.empty(len(first), np.int64)
        for group, row in enumerate(first):
            found = [(part, part.codes[row]) for part in parts]
            key = tuple(part.keys[code] if code >= 0 else "" for part, code in found)
            if key not in position:
                position[key] = len(labels)
                labels.append(" × ".join(part.labels[code] if code >= 0 else MISSING for part, code in found))
            recode[group] = position[key]
        return replace(self, keys=tuple(position), labels=tuple(labels)), recode[combined]

    def known_codes(self, values: Mapping[str, Values]) -> np.ndarray:
        """The index of each row's group as in training, or -1 for a new group."""
        found = self.assign(values)[1]
        return np.where(found < len(self.labels), found, -1)
