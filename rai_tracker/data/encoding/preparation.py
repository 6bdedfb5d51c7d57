"""Measuring a number column's long tail and extreme values, and the transforms and weights that mend them."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.encoding.features import Transform

_LONG_TAIL_SKEW = 1.0
_SAME_QUANTITY = 0.9
"""The correlation at which two columns count as one quantity, recorded twice."""
_MEASURED_ROWS = 50_000
_KNOTS = 21


def fit_transform(kind: str, numbers: np.ndarray) -> Transform | None:
    """`kind` is one of --transform's, or `mend` for whatever the column needs. `numbers` has no gaps."""
    if kind == "none" or not len(numbers) or not np.ptp(numbers):
        return None
    if kind == "rank":
        return _ranks(numbers)
    transform = Transform(
        unit=_unit(numbers) if kind == "log" or (kind == "mend" and _has_long_tail(numbers)) else None
    )
    if kind != "log":
        bounds = _bounds(numbers, transform)
        if bounds and (kind == "clip" or numbers.min() < bounds[0] or numbers.max() > bounds[1]):
            transform = replace(transform, bounds=bounds)
    return None if transform == Transform() else transform


def _has_long_tail(numbers: np.ndarray) -> bool:
    low, high = _usual_range(numbers)
    usual = numbers[(numbers >= low) & (numbers <= high)]
    if low < 0 or not ((usual > low) & (usual < high)).any():  # A rare flag is skewed too, and no transform helps.
        return False
    offsets = (usual - usual.mean()) / (high - low)
    return bool(np.mean(offsets * offsets * offsets) > _LONG_TAIL_SKEW * np.mean(offsets * offsets) ** 1.5)


def _usual_range(numbers: np.ndarray) -> tuple[float, float]:
    """The 1st and 99th percentiles, or further in where a few rows would decide them."""
    tail = min(max(FEWEST_ROWS, len(numbers) // 100), (len(numbers) - 1) // 4)
    low, high = np.partition(numbers, [tail, -1 - tail])[[tail, -1 - tail]]
    return float(low), float(high)


def repeated_quantities(columns: Mapping[str, np.ndarray]) -> list[list[str]]:
    """The sets of columns that record one quantity."""
    varying = {name: numbers[:: 1 + len(numbers) // _MEASURED_ROWS] for name, numbers in columns.items()}
    varying = {name: numbers for name, numbers in varying.items() if np.ptp(numbers)}
    if len(varying) < 2:
        return []
    sets = np.arange(len(varying))  # SciPy's connected components take 0.2 s to import.
    for pair in np.argwhere(np.triu(np.abs(np.corrcoef(list(varying.values()))) > _SAME_QUANTITY, 1)):
        sets[np.isin(sets, sets[pair])] = sets[pair].min()
    names = np.array(list(varying), dtype=object)
    return [names[sets == repeated].tolist() for repeated in np.flatnonzero(np.bincount(sets) > 1)]


def _unit(numbers: np.ndarray) -> float:
    """A small size, rounded coarsely: where few rows are not zero, it must not be one of their values."""
    small = float(np.quantile(np.abs(numbers[numbers != 0]), 0.05))
    return 2.0 ** round(math.log2(small))


def _bounds(numbers: np.ndarray, transform: Transform) -> tuple[float, ...]:
    """The usual range, widened on each side by half its length after the transform."""
    low, high = transform.apply(np.array(_usual_range(numbers)))
    if low == high:
        return ()
    ends = np.array([low - (high - low) / 2, high + (high - low) / 2])
    if transform.unit is not None:
        ends = np.sinh(ends.clip(-700, 700)) * transform.unit
    # Rounded, or the two would give back the two rows' values that they were made from.
    return tuple(round(end, 2 - math.floor(math.log10(ends[1] - ends[0]))) for end in ends.tolist())


def _ranks(numbers: np.ndarray) -> Transform:
    ordered = np.sort(numbers)
    blocks = np.array_split(ordered, max(2, min(_KNOTS * _KNOTS, len(ordered) // FEWEST_ROWS)))
    picked = np.unique(np.linspace(0, len(blocks) - 1, _KNOTS).round().astype(int))
    knots = np.unique([_knot(blocks[at]) for at in picked])
    ranks = (ordered.searchsorted(knots, "left") + ordered.searchsorted(knots, "right")) / (2 * len(ordered))
    return Transform(knots=tuple(knots.tolist()), ranks=tuple(ranks.tolist()))


def _knot(block: np.ndarray) -> float:
    """A round figure near the mean, as the exact mean of four zeros and an amount gives that amount back."""
    mean = float(block.mean())
    room = min(mean - block[0], block[-1] - mean)
    if room > 0:
        return round(mean, -math.floor(math.log10(room)))
    return float(block[0]) if len(block) >= FEWEST_ROWS else float(f"{mean:.1g}")
